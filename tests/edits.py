"""What students and their editors do to a notebook."""

import re

from nbformat.v4 import new_code_cell

from helpers import cell


def insert_before(nb, name, *sources):
    at = nb.cells.index(cell(nb, name))
    nb.cells[at:at] = [new_code_cell(source) for source in sources]


def strip_metadata(nb):
    for each in nb.cells:
        each.metadata = {}


def strip_ids(nb):
    nb.nbformat_minor = 2
    for each in nb.cells:
        del each["id"]


def message_method(nb):
    return re.search(r"(?ms)^def .*?(?=^\S|\Z)", cell(nb, "agent_message").source)[0]


def insert_after(nb, name, *sources):
    at = nb.cells.index(cell(nb, name)) + 1
    nb.cells[at:at] = [new_code_cell(source) for source in sources]


def append(nb, *sources):
    nb.cells += [new_code_cell(source) for source in sources]


def move_ids_as_colab_does(nb):
    nb.nbformat_minor = 0
    for each in nb.cells:
        each.metadata = {"id": each.pop("id")}
