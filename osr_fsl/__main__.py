import sys

from dcasekit.cli import main

main(["osr", *sys.argv[1:]])
