"""What the tests of the commands and of their reports share."""

import base64
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from encompassing.cli.main import main


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def strict_json(run):
    assert run.exit_code == 0, run.stderr
    return json.loads(run.stdout, parse_constant=pytest.fail)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        if self.lasttag not in ("style", "title"):
            self.text += data

    @property
    def pictures(self):
        encoded = [address.split(",")[1] for address in self.addresses if "svg" in address[:20]]
        return ["".join(ElementTree.fromstring(base64.b64decode(x)).itertext()) for x in encoded]


def assert_in_order(html, parts):
    text = Page(html).text
    places = [text.index(part) for part in parts]
    assert places == sorted(places)


def assert_self_contained(html, pictures):
    page = Page(html)
    assert len(page.pictures) == pictures
    assert all(address.startswith("data:") for address in page.addresses)
    assert not any(sign in html for sign in ("://", "url(", "@import"))


def assert_says_without_gaps(html, said):
    text = Page(html).text
    assert said in text
    assert not {"nan", "None", "inf"} & set(text.replace(".", " ").split())
