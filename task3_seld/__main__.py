import sys

from dcasekit.cli import main

main(["task3", *sys.argv[1:]])
