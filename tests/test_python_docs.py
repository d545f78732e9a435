import re
import shutil

import pytest

from tests.made_tables import EXAMPLES


@pytest.mark.parametrize(("page", "written"), [("python", "play_tennis"), ("scikit-learn", "tennis")])
def test_the_code_on_a_page_runs(page, written, tmp_path, monkeypatch):
    text = (EXAMPLES.parent / "docs" / f"{page}.md").read_text(encoding="utf-8")
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    assert (tmp_path / f"{written}_project" / written / f"{written}.h").exists()
