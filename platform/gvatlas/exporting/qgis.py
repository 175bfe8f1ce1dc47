"""A QGIS project whose layers read the live `gis` views. It holds no password."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from psycopg import Connection
from psycopg.sql import SQL, Composable, Identifier
from pyproj import CRS, Transformer

from gvatlas import settings
from gvatlas.database.server import login_name
from gvatlas.errors import InputError
from gvatlas.exporting.sources import Source
from gvatlas.exporting.styles import MAPS, Map

_WEB_MERCATOR = 3857  # that of the base maps that a reader may add
_CORNERS = ("xmin", "ymin", "xmax", "ymax")

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Layer:
    """One map of one run, dataset or measure."""

    map: Map
    source: Source
    name: str
    subset: str
    """Its filter, in SQL. It names runs by name, so that the layer follows each new fit."""
    box: Box


def write(sources: list[Source], path: Path) -> None:
    """Write a project with a group for each map that has rows, and one layer turned on."""
    if others := [source for source in sources if source.schema != "gis"]:
        raise InputError(f"A QGIS project takes layers of gis, not tables of {others[0].schema}.")
    views = {source.table: source for source in sources}
    layers = [layer for map in MAPS if map.view in views for layer in _layers(map, views[map.view])]
    if not layers:
        raise InputError("No layer has any rows to export.")
    shown = min(layers, key=lambda layer: layer.map.shown)

    project = Element("qgis", projectname="gvatlas", version="3.28.0")
    _add_crs(project, "projectCrs", _WEB_MERCATOR)
    legend, definitions = (
        SubElement(project, tag) for tag in ("layer-tree-group", "projectlayers")
    )
    groups: dict[str, Element] = {}
    for number, layer in enumerate(layers, 1):
        # QGIS replaces a key of ten letters or fewer, and the legend then loses the layer.
        key, title = f"gvatlas_{layer.map.view}_{number}", layer.map.title
        if title not in groups:
            expanded = str(int(layer.map is shown.map))
            groups[title] = SubElement(
                legend, "layer-tree-group", name=title, checked="Qt::Checked", expanded=expanded
            )
        checked = "Qt::Checked" if layer is shown else "Qt::Unchecked"
        SubElement(groups[title], "layer-tree-layer", id=key, name=layer.name, checked=checked)
        definitions.append(_definition(layer, key))
    canvas = SubElement(project, "mapcanvas", name="theMapCanvas")
    to_map = Transformer.from_crs(4326, _WEB_MERCATOR, always_xy=True)
    _add_extent(canvas, to_map.transform_bounds(*shown.box))
    # QGIS ignores the project's CRS without this.
    systems = SubElement(SubElement(project, "properties"), "SpatialRefSys")
    SubElement(systems, "ProjectionsEnabled", type="int").text = "1"
    indent(project)
    ElementTree(project).write(path, encoding="utf-8", xml_declaration=True)


def _layers(map: Map, source: Source) -> Iterator[Layer]:
    keys = ", ".join(map.by)
    box = ", ".join(f"ST_{corner}(ST_Extent(geom))" for corner in _CORNERS)
    found = source.select(
        SQL(f"ARRAY[{box}], max(synthetic), {keys}"), tail=f"GROUP BY {keys} ORDER BY {keys}"
    )
    for corners, synthetic, *values in found:
        conditions: list[Composable] = [
            SQL("{} IS NULL" if value is None else "{} = {}").format(Identifier(column), value)
            for column, value in zip(map.by, values, strict=True)
        ]
        conditions += [SQL(map.where)] if map.where else []
        name = ", ".join(str(value) for value in values if value is not None)
        yield Layer(
            map,
            source.where(*conditions),
            f"{map.title}: {name}{' (synthetic)' if synthetic else ''}",
            SQL(" AND ").join(conditions).as_string(source.connection),
            tuple(corners),
        )


def _definition(layer: Layer, key: str) -> Element:
    source = layer.source
    address = _server(source.connection) | {
        "key": next(iter(source.columns)),
        "checkPrimaryKeyUnicity": "0",
        "srid": "4326",
        "type": str(source.shape),
    }
    escaped = (value.replace("\\", "\\\\").replace("'", "\\'") for value in address.values())
    pairs = " ".join(f"{name}='{value}'" for name, value in zip(address, escaped, strict=True))
    definition = Element("maplayer", type="vector", readOnly="1")
    for tag, text in {
        "id": key,
        "datasource": f'{pairs} table="gis"."{source.table}" (geom) sql={layer.subset}',
        "layername": layer.name,
        "abstract": source.comment,
        "provider": "postgres",
    }.items():
        SubElement(definition, tag).text = text
    _add_crs(definition, "srs", 4326)
    definition.append(layer.map.renderer(source))
    return definition


def _server(connection: Connection) -> dict[str, str]:
    """Return where the database is. On the user's own server, each reader gives their own login."""
    info = connection.info
    server = {"dbname": info.dbname, "host": info.host, "port": str(info.port)}
    if sslmode := info.get_parameters().get("sslmode"):
        server["sslmode"] = sslmode
    return server if settings.database_url() else server | {"user": login_name("gis")}


def _add_crs(parent: Element, tag: str, code: int) -> None:
    system = SubElement(SubElement(parent, tag), "spatialrefsys")
    SubElement(system, "wkt").text = CRS(code).to_wkt()
    SubElement(system, "authid").text = f"EPSG:{code}"


def _add_extent(parent: Element, box: Box) -> None:
    extent = SubElement(parent, "extent")
    for corner, value in zip(_CORNERS, box, strict=True):
        SubElement(extent, corner).text = str(value)
