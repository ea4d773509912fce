import pytest
from databases import CONNECTIONS, open_database


@pytest.fixture(scope="session", params=CONNECTIONS)
def database(request):
    with open_database(request.param) as opened:
        yield opened
