from weebill.ui.cli import main

main()
