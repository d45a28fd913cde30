from scratchqa.cli import main

main()
