from weebill.cli import main

main()
