import sys

from dcasekit.cli import main

main(["task2", *sys.argv[1:]])
