import pytest

from camel_kit_mule.dataweave.engine import open_engine
from tests.support.mule import write_application

RESOURCES = {
    "modules/Prices.dwl": "import modules::Rates\nfun addTax(price) = price * Rates::rate\nfun stamp() = now()",
    "modules/Rates.dwl": "%dw 2.0\nvar rate = Mule::p('tax.rate') as Number",
    "dw/Native.dwl": "fun load(url: String, format: String, options: Object) = native('system::readUrl')",
    "modules/Login.dwl": 'var login = {password: "hunter2-hunter2"}',
    "data/login.json": '{"password": "hunter2-hunter2"}',
    "modules/Mapping.dwl": "%dw 2.0\noutput application/json\n---\npayload.count + 1",
    "data/codes.json": '{"DE": "Germany"}',
    "data/codes.csv": "code,name\nFR,France\n",
}


@pytest.fixture(scope="session")
def application(tmp_path_factory):
    files = {f"src/main/resources/{name}": text for name, text in RESOURCES.items()}
    return write_application(tmp_path_factory.mktemp("engine") / "application", '<flow name="a"/>', files=files)


@pytest.fixture(scope="module")
def engine(application):
    with open_engine(application) as engine:
        yield engine
