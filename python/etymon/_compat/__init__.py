"""Baselines of signatures, behind ``etymon api``. The rules for operators are in lib/Schema."""
