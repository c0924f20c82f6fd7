from review_app.cli import main

main()
