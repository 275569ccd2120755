"""Chromium and Firefox, under Selenium."""

import shutil

import pytest
from selenium import webdriver

BROWSERS = {
    "Chrome": (["chromium", "chromium-browser", "google-chrome"], "chromedriver"),
    "Firefox": (["firefox-esr", "firefox"], "geckodriver"),
}


def launch(name, downloads=None, bidi=False):
    """Start a headless browser, or skip the test. bidi: for a window as narrow as a phone."""
    names, driver = BROWSERS[name]
    program = next(filter(None, map(shutil.which, names)), None)
    if not (program and shutil.which(driver)):
        pytest.skip(f"this needs {names[0]} and {driver} on PATH")
    options = getattr(webdriver, f"{name}Options")()
    options.binary_location = program
    options.enable_bidi = bidi
    options.add_argument("--headless")
    if name == "Chrome":
        options.add_argument("--no-sandbox")  # which root cannot have
    if downloads and name == "Chrome":
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    elif downloads:
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
    # Naming the driver keeps Selenium from downloading one.
    service = getattr(webdriver, f"{name}Service")(shutil.which(driver))
    return getattr(webdriver, name)(options=options, service=service)
