"""Each benchmark is a program, run by `make bench` or `make bench-load`. docs/performance.md has the figures."""

import os

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()
