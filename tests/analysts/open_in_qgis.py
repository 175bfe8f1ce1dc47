"""Run by QGIS's own Python: open a project, draw each layer, and print what QGIS found."""

import json
import sys
from pathlib import Path

from qgis.core import QgsApplication, QgsMapRendererSequentialJob, QgsMapSettings, QgsProject
from qgis.gui import QgsMapCanvas
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QSize

application = QgsApplication([], True)
application.initQgis()
path, project, canvas = Path(sys.argv[1]), QgsProject.instance(), QgsMapCanvas()
canvas.setObjectName("theMapCanvas")  # the main window's, which takes its view from the project
assert project.read(str(path)), project.error()


def draw(layers, extent, name):
    """Save a picture, and return the colours of a sample of its pixels."""
    settings = QgsMapSettings()
    settings.setDestinationCrs(project.crs())
    settings.setOutputSize(QSize(700, 700))
    settings.setLayers(layers)
    settings.setExtent(extent or settings.fullExtent())
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    assert not job.errors(), [error.message for error in job.errors()]
    image = job.renderedImage()
    image.save(str(path.with_name(f"{name}.png")))
    grid = range(0, 700, 7)
    return sorted({image.pixelColor(x, y).name() for x in grid for y in grid})


layers = [
    {
        "name": layer.name(),
        "valid": layer.isValid() and project.layerTreeRoot().findLayer(key) is not None,
        "table": layer.dataProvider().uri().table(),
        "subset": layer.subsetString(),
        "features": len(set(layer.allFeatureIds())),
        "colors": draw([layer], None, key),
    }
    for key, layer in project.mapLayers().items()
]
opening = draw(project.layerTreeRoot().checkedLayers(), canvas.extent(), "opening")
print(json.dumps({"crs": project.crs().authid(), "layers": layers, "opening": opening}))
sip.delete(canvas)  # it must go before the application does
application.exitQgis()
