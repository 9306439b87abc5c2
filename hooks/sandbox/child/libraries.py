"""The JavaScript libraries. The server needs these paths too, and never imports QuickJS."""

from pathlib import Path

VENDOR = Path(__file__).parent / "vendor"
LODASH = VENDOR / "lodash-4.18.1/lodash.min.js"
JS_YAML = VENDOR / "js-yaml-4.3.3/js-yaml.min.js"
ZOD = VENDOR / "zod-4.6.7/zod.min.js"
EJS = VENDOR / "ejs-7.0.2/ejs.min.js"
