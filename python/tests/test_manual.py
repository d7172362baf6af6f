import re
from pathlib import Path


def test_the_manuals_examples_run():
    text = (Path(__file__).parents[2] / "docs/python.md").read_text()
    examples = re.findall(r"(?s)```python\n(.*?)```", text)
    assert len(examples) >= 3
    exec("\n".join(examples), {})
