"""What can be checked of docker-compose.yml with no Docker engine."""

from pathlib import Path

import pytest
import yaml
from distributed.cli import dask_scheduler, dask_worker

from gvatlas.cli import app

SERVICES = yaml.safe_load((Path(__file__).parents[1] / "docker-compose.yml").read_text())[
    "services"
]


def test_ports_are_on_loopback_and_no_password_has_a_default():
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert {port.split(":")[0] for port in ports} == {"127.0.0.1"}
    passwords = [
        value
        for service in SERVICES.values()
        for name, value in service.get("environment", {}).items()
        if "PASSWORD" in name
    ]
    assert {value.split("?")[0] for value in passwords} == {"${GVATLAS_PASSWORD:"}


@pytest.mark.parametrize("service", sorted(SERVICES.keys() - {"database"}))
def test_each_services_command_parses(service):
    program, *arguments = SERVICES[service]["command"]
    if program == "gvatlas":
        assert app.parse_args(arguments)[0].__name__ == arguments[-1]
    else:
        command = {"scheduler": dask_scheduler, "worker": dask_worker}[arguments[0]].main
        assert command.make_context("dask", arguments[1:]).params["dashboard"] is False
