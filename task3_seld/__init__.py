"""Task 3: sound event localization and detection."""
