"""Each task's report, in a real browser."""

import os
import shutil
from pathlib import Path

import pytest

import dcasekit
from common.reports.markup import latex_table, markdown_table
from tests.support import TINY_CNN, TINY_DETECTOR, TINY_SCENES, TINY_SELDNET, write_classes

STORED = Path(__file__).parent / "stored_runs"
HOSTILE = ("<img src=x onerror=alert(1)>", r"$\frac{a}{$ \input{x} 100%_&")
WANTED = {
    "task1": ["By device", "Confusion matrix", "ROC, each class against the rest"],
    "task2": ["By machine", "ROC"],
    "task3": ["By class", "errors in the whole recording"],
    "task4": ["PSD-ROC of psds1", "seconds missed or added"],
    "osr": ["By setting", "Confusion matrix"],
    "classify": HOSTILE,
}
# The browser gets no address for any name, its maker's included.
OFFLINE = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-background-networking",
    "--disable-component-update",
]


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


def text_of(browser, path):
    """Once the page has loaded with no message, no request, and nothing broken."""
    page, events = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.on(
        "request",
        lambda request: (
            events.append(request.url[:80]) if not request.url.startswith(("data:", path.as_uri())) else None
        ),
    )
    page.goto(path.as_uri())
    page.wait_for_function(
        "[...document.querySelectorAll('audio')].every(each => each.duration > 0)", timeout=10_000
    )
    assert page.evaluate(
        "[...document.images].every(each => each.naturalWidth > 0 && each.src.startsWith('data:'))"
    )
    assert events == []
    if folder := os.environ.get("DCASE_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{path.parent.name}.png"), full_page=True)
    return page.inner_text("body"), page.locator("audio").count()


@pytest.mark.parametrize("task", WANTED)
def test_every_run_writes_a_report_that_works_offline(browser, task, tmp_path, scenes, desed, monkeypatch):
    monkeypatch.delenv("DCASE_REPORT")
    options = {
        "task1": {"data": scenes, "settings": TINY_SCENES},
        "task2": {"demo": True, "system": "baseline", "settings": {"training": {"epochs": 2, "xla": False}}},
        "task3": {"demo": True, "system": "baseline", "settings": TINY_SELDNET | {"threshold": 0.3}},
        "task4": {"edition": "2024", "data": desed, "settings": TINY_DETECTOR},
        "osr": {"demo": True},
        "classify": {
            "data": write_classes(tmp_path / "data", HOSTILE),
            "settings": TINY_CNN | {"training.learning_rate": 1e-9},
        },
    }
    folder = dcasekit.run(task, **options[task], out=tmp_path / task, evaluate=False).folder
    text, sounds = text_of(browser, folder / "report.html")
    assert all(each in text for each in (*WANTED[task], "Size and energy", "Data coverage"))
    assert task == "osr" or (sounds and "Training loss" in text)
    pdfs, tables = (sorted((folder / "report").glob(pattern)) for pattern in ("*.pdf", "*.tex"))
    assert pdfs and all(path.read_bytes().startswith(b"%PDF") for path in pdfs)
    assert tables and not any(r"\input{" in path.read_text() for path in tables)


def test_runs_without_their_audio_share_a_page_with_a_comparison(browser, tmp_path, dcase):
    done = dcase(
        "report", STORED / "osr-matcher", STORED / "osr-autoencoder", "--out", tmp_path / "both.html"
    )
    text, sounds = text_of(browser, tmp_path / "both.html")
    assert (
        done.code == 0
        and "autoencoder minus matcher" in text
        and "audio was not at hand" in text
        and not sounds
    )
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").touch()
    assert (
        "not empty and not a report"
        in dcase("report", STORED / "osr-matcher", "--out", tmp_path / "mine.html").err
    )


def test_cells_stay_text():
    rows = [["name"], [r"a_b & 5% $x$ \y {z} <i>|"]]
    assert (
        r"a\_b \& 5\% \$x\$ \textbackslash{}y \{z\} \textless{}i\textgreater{}\textbar{} \\"
        in latex_table(rows, "")
    )
    assert markdown_table(rows).splitlines()[2] == r"| a\_b \& 5% \$x\$ \\y {z} \<i\>\| |"


def test_a_new_report_leaves_the_users_files_beside_its_own(tmp_path):
    dcasekit.report(STORED / "classify-cnn", out=tmp_path / "page.html")
    (tmp_path / "page/paper.tex").write_text("mine")
    dcasekit.report(STORED / "osr-matcher", out=tmp_path / "page.html")
    assert (tmp_path / "page/paper.tex").read_text() == "mine" and not (
        tmp_path / "page/by-class.tex"
    ).exists()
