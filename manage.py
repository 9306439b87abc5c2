#!/usr/bin/env python
from loreweaver.cli import main

if __name__ == "__main__":
    main()
