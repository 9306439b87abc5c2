import json
from typing import Any

from django.db import models


class JSONTextField(models.JSONField):
    """JSON in a text column. Authors' key order is part of a tree, and PostgreSQL's jsonb would lose it."""

    def get_internal_type(self) -> str:
        return "TextField"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str | None:
        if value is None and self.null:
            return None
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
