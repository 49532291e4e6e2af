from qwbot.cli import main

main()
