"""Run every benchmark but the GPU's, and so rewrite the docs' tables. It takes hours.

python benchmarks/everything.py
"""

import subprocess
import sys
from pathlib import Path

RESULTS = ["quality", "pretraining", "summary", "faq", "attention", "long_documents", "probe"]
RESULTS += ["mutation", "student_mistakes", "false_alarms"]
RESULTS += ["more_data", "reading", "search", "ask_settings", "ask", "generation"]
COSTS = ["train_step", "transformer_step", "fused", "scaling", "million", "faults", "marking"]
COSTS += ["transfers", "ask_speed", "index_scaling", "generator_speed"]

if __name__ == "__main__":
    for name in RESULTS + COSTS:
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
