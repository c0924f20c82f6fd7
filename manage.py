#!/usr/bin/env python3
from review_app.cli import main

if __name__ == "__main__":
    main()
