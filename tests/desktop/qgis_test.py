"""Opens a map in headless QGIS, and checks its rasters with GDAL's COG validator. Arguments: as for make_map.py."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

from make_map import COLOURS, NAMES

os.environ["QT_QPA_PLATFORM"] = "offscreen"
try:
    from osgeo import gdal
    from osgeo_utils.samples.validate_cloud_optimized_geotiff import validate
    from qgis import core
    from qgis.PyQt.QtCore import QSize
except ImportError as error:
    print(f"Skipped: {error}. Install Debian's python3-qgis and python3-gdal.")
    sys.exit(77)

FOLDER = Path(sys.argv.pop())
PROGRAM = sys.argv.pop()
CUT = "-of MEM -ot Byte -b 3 -b 2 -b 1 -scale 0 3000 -srcwin"


def render(layer, name):
    raster = core.QgsRasterLayer(str(FOLDER / "map/classes.tif"))
    settings = core.QgsMapSettings()
    settings.setLayers([layer])
    settings.setDestinationCrs(raster.crs())
    settings.setExtent(raster.extent())
    settings.setOutputSize(QSize(raster.width(), raster.height()))
    job = core.QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(str(FOLDER / f"{name}.png"))
    return job.renderedImage()


class Qgis(unittest.TestCase):
    def share_in_its_colour(self, layer, name, truth="map/classes.tif"):
        image = render(layer, name)
        classes = gdal.Open(str(FOLDER / truth)).ReadAsArray()
        places = [(x, y) for x in range(3, image.width(), 11) for y in range(3, image.height(), 11)]
        self.assertGreater(len({classes[y, x] for x, y in places}), 1)
        return sum(image.pixelColor(x, y).name() == COLOURS[classes[y, x]] for x, y in places) / len(places)

    def test_the_raster_opens_with_a_legend_of_just_its_classes(self):
        layer = core.QgsRasterLayer(str(FOLDER / "map/classes.tif"))
        legend = [(label, colour.name()) for label, colour in layer.legendSymbologyItems()]
        self.assertEqual(legend, list(zip(NAMES, COLOURS, strict=True)))
        self.assertEqual(self.share_in_its_colour(layer, "raster"), 1)

    def test_polygons_open_in_the_same_colours(self):
        for file, rest in (("map/fields.gpkg", []), ("fields.shp", []), ("zones.gpkg", ["unobserved"])):
            with self.subTest(file):
                layer = core.QgsVectorLayer(str(FOLDER / file))
                self.assertEqual([item.label() for item in layer.renderer().legendSymbolItems()], NAMES + rest)
                self.assertGreater(self.share_in_its_colour(layer, Path(file).name), 0.8)

    def test_a_region_is_drawn_in_its_colours_also_while_the_next_is_published(self):
        raster = core.QgsRasterLayer(str(FOLDER / "region/classes.vrt"))
        fields = core.QgsVectorLayer(str(FOLDER / "region/fields.gpkg"))
        self.assertEqual([label for label, _ in raster.legendSymbologyItems()], NAMES)
        self.assertGreater(self.share_in_its_colour(raster, "region"), 0.99)
        words = "batch sim/truth.tif --model m.safetensors --settle 0 -o region --min-area 2000 --quiet"
        subprocess.run([PROGRAM, *words.split()], cwd=FOLDER, check=True)
        # It shows one edition or the other, depending on whether QGIS still holds the file.
        editions = ("region/.batch/previous/classes.tif", "region/classes.tif")
        self.assertIn(1, [self.share_in_its_colour(raster, "region", truth) for truth in editions])
        raster.reload()
        self.assertEqual(self.share_in_its_colour(raster, "next_region", editions[1]), 1)
        before = fields.featureCount()
        fields.reload()
        self.assertLess(len(list(fields.getFeatures())), before)

    def test_a_sample_offers_the_class_names_and_hides_the_maps_answer(self):
        layer = core.QgsVectorLayer(str(FOLDER / "points.gpkg"))
        widgets = {field.name(): field.editorWidgetSetup() for field in layer.fields()}
        self.assertEqual(widgets["reference"].config()["map"], [{name: name} for name in NAMES])
        self.assertEqual(widgets["stratum"].type(), "Hidden")
        self.assertEqual([item.label() for item in layer.renderer().legendSymbolItems()], ["checked", "to check"])
        image = render(layer, "points")
        self.assertIn("#ffdd00", {image.pixelColor(x, y).name() for x in range(200) for y in range(200)})

    def test_a_located_photo_lies_on_the_map_in_its_class_colour(self):
        raster = core.QgsRasterLayer(str(FOLDER / "map/classes.tif"))
        degrees = core.QgsCoordinateReferenceSystem("EPSG:4326")
        to_degrees = core.QgsCoordinateTransform(raster.crs(), degrees, core.QgsProject.instance())
        centre = to_degrees.transform(raster.extent().center())
        tags = {"EXIF_GPSLatitudeRef": "N", "EXIF_GPSLongitudeRef": "E"}
        for name, angle in (("Latitude", centre.y()), ("Longitude", centre.x())):
            tags[f"EXIF_GPS{name}"] = f"({int(angle)}) ({int(angle * 60 % 60)}) ({angle * 3600 % 60:.4f})"
        for number in range(12):
            path = FOLDER / f"leaves/{number % 4 or 'none'}/{number}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            photo = gdal.Translate("", str(FOLDER / "sim/truth.tif"), options=f"{CUT} {80 * number} 0 80 80")
            photo.SetMetadata(tags)
            gdal.GetDriverByName("JPEG").CreateCopy(str(path), photo)
        for words in (
            "train leaves --classes names.csv --network cannet --pretrained none --size 64 --steps 1 -o p.safetensors",
            "predict leaves/1/1.jpg --model p.safetensors -o diagnosis",
        ):
            subprocess.run([PROGRAM, *words.split(), "--quiet", "--overwrite"], cwd=FOLDER, check=True)
        layer = core.QgsVectorLayer(str(FOLDER / "diagnosis/photos.gpkg"))
        self.assertEqual([item.label() for item in layer.renderer().legendSymbolItems()], NAMES)
        self.assertEqual(layer.fields().field("picture").editorWidgetSetup().type(), "ExternalResource")
        colour = COLOURS[NAMES.index(next(layer.getFeatures())["class"])]
        self.assertEqual(render(layer, "photos").pixelColor(raster.width() // 2, raster.height() // 2).name(), colour)

    def test_rasters_are_cloud_optimised_and_older_gdal_finds_their_attribute_table(self):
        for name in ("classes", "confidence"):
            warnings, errors, _ = validate(str(FOLDER / f"map/{name}.tif"), full_check=True)
            self.assertEqual(warnings + errors, [])
        classes = gdal.Open(str(FOLDER / "map/classes.tif"))
        self.assertEqual(classes.GetRasterBand(1).GetDefaultRAT().GetRowCount(), len(NAMES))


if __name__ == "__main__":
    application = core.QgsApplication([], False, str(FOLDER / "profile"))
    application.initQgis()
    passed = unittest.main(exit=False).result.wasSuccessful()
    # QGIS can crash while Python takes its objects apart.
    os._exit(0 if passed else 1)
