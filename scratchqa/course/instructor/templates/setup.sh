#!/usr/bin/env bash
# Gradescope's Ubuntu 22.04 has Python 3.10, so uv fetches a newer one.
set -euo pipefail
apt-get update && apt-get install -y python3-pip
python3 -m pip install uv
export UV_PYTHON_INSTALL_DIR=/autograder/pythons  # and not root's home, which others cannot read
python3 -m uv venv --python 3.12 /autograder/venv
python3 -m uv pip install --python /autograder/venv --compile-bytecode -r /autograder/source/requirements.txt
/autograder/venv/bin/python -m compileall -q /autograder/source/scratchqa
chmod -R a+rX /autograder/pythons /autograder/venv
chmod 700 /autograder/source
