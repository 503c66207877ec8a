import shutil
from collections.abc import Callable, Iterator

import pottery
import pytest
from stack import postern

from with_stack import EXAMPLES


@pytest.fixture(scope="session")
def add_shop(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., None]]:
    """Adds an agent that has the example shop's tools, and any further settings."""

    def add(agent: str, settings: str = "") -> None:
        agents = tmp_path_factory.mktemp(agent) / "agents"
        agents.mkdir()
        shutil.copy(EXAMPLES / "agents/shop/orders.yaml", agents)
        (agents / f"{agent}.toml").write_text(f"""
            name = "Pottery"
            description = "Looks up and cancels orders."
            enabled = true
            rate_per_minute = 10000
            apis = [{{ openapi = "orders.yaml", base_url = "{api_url}" }}]
            {settings}
            """)
        postern("apply", str(agents.parent))

    with pottery.serving(lambda _port: pottery.api) as api_url:
        yield add


@pytest.fixture(scope="session", autouse=True)
def _shop(add_shop: Callable[..., None]) -> None:
    add_shop(pottery.AGENT)


@pytest.fixture
def mug() -> int:
    return pottery.new_order("Blue mug")


@pytest.fixture
def teapot() -> int:
    return pottery.new_order("Teapot")
