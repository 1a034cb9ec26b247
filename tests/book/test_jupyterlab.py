"""A notebook in a real JupyterLab, served on the loopback address."""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from stein_helpers.display.explorers import MODE_VARIABLE

PATIENCE = 60  # seconds

OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    # These three keep the server away from the internet.
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


@pytest.fixture
def notebook_url(browser, sample_notebook, tmp_path):
    shutil.copy(sample_notebook, tmp_path)
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"]
    env = os.environ | dict.fromkeys(folders, str(tmp_path / "settings"))
    del env[MODE_VARIABLE]
    command = [sys.executable, "-m", "jupyterlab", *OPTIONS]
    log = tmp_path / "server.log"
    with log.open("w") as file:
        server = subprocess.Popen(command, cwd=tmp_path, env=env, stderr=file)
    try:
        deadline = time.monotonic() + PATIENCE
        pattern = r"(http://127\.0\.0\.1:\d+/lab)(\?token=\w+)\s"
        while not (address := re.search(pattern, log.read_text())):
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield f"{address[1]}/tree/{sample_notebook.name}{address[2]}"
    finally:
        server.terminate()
        server.wait()


def test_notebook_reads_cleanly_and_its_slider_is_live(browser, notebook_url, labels):
    page = browser.new_page(viewport={"width": 1280, "height": 1600})
    page.set_default_timeout(PATIENCE * 1000)
    page.goto(notebook_url)

    page.locator(".jp-OutputArea .jp-RenderedImage img").wait_for()
    expect(page.locator(".jp-OutputArea td")).to_have_text(labels)
    expect(page.get_by_text("A seventh is 0.142857")).to_be_hidden()

    page.get_by_text("| Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    picture = page.locator(".widget-html").get_by_alt_text("A line that rises.")
    before = picture.get_attribute("src")
    page.locator(".widget-slider").get_by_role("slider").press("ArrowRight")
    expect(picture).not_to_have_attribute("src", before, timeout=PATIENCE * 1000)
