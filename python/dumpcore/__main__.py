from dumpcore.cli import main

main()
