"""What the tags of OpenStreetMap, Overture and GIS tables mean for a drone."""

import math
from typing import NamedTuple


class ObstacleClass(NamedTuple):
    plural: str
    reach: float
    """Metres that it takes up round its point or line."""
    tallest: float = math.inf
    """What none of its class exceeds, in metres."""
    is_line: bool = False
    """Whether it encloses open ground where it is closed."""


_TALLEST_TREE = 116.0
_ABOVE_NETS = 60.0
"""The nets of driving ranges, and the lamps over motorways, are the tallest of these classes."""

OBSTACLES = {
    "fence": ObstacleClass("fences", 0.25, _ABOVE_NETS, is_line=True),
    "wall": ObstacleClass("walls", 0.5, _ABOVE_NETS, is_line=True),
    "hedge": ObstacleClass("hedges and scrub", 2.0, _ABOVE_NETS, is_line=True),
    "pole": ObstacleClass("poles, lamps and signs", 2.0, _ABOVE_NETS),
    "wire": ObstacleClass("wires", 3.0, _ABOVE_NETS, is_line=True),
    "tree": ObstacleClass("trees and woods", 8.0, _TALLEST_TREE),
    "power_line": ObstacleClass("power lines", 15.0, is_line=True),
    "pylon": ObstacleClass("pylons", 15.0),
    "cableway": ObstacleClass("cableways", 10.0, is_line=True),
    "bridge": ObstacleClass("bridges", 10.0),
    "cliff": ObstacleClass("cliffs", 5.0),
    "mast": ObstacleClass("masts and towers", 5.0),
    "guyed_mast": ObstacleClass("guyed masts", 100.0),
    "crane": ObstacleClass("cranes", 80.0),
    "wind_turbine": ObstacleClass("wind turbines", 90.0),
    "structure": ObstacleClass("other structures", 5.0),
}
BUILDING, WATER, COASTLINE = "building", "water", "coastline"
ROADS, LAND, LABELS = "roads and railways", "open land", "labels"
LOW, BURIED, BORDERS = "low things", "underground things", "boundaries and routes"
HARMLESS = (ROADS, LAND, LABELS, LOW, BURIED, BORDERS)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _by_word(meanings: dict[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split()}


ANY = "*"
_TAG_WORDS = {
    "barrier": {
        "fence": ANY,
        "wall": "wall city_wall retaining_wall",
        "hedge": "hedge",
        LOW: "kerb bollard block ditch cattle_grid bump_gate bus_trap planter chain log "
        "entrance cycle_barrier spikes stile jersey_barrier guard_rail handrail",
    },
    "man_made": {
        "structure": ANY,
        "mast": "mast tower communications_tower chimney antenna flagpole lighthouse",
        "crane": "crane",
        "bridge": "bridge gantry",
        "tree": "tree",
        "pole": "pole utility_pole surveillance monitoring_station street_cabinet",
        WATER: "reservoir",
        LAND: "pier quay breakwater groyne embankment dyke cutline clearcut courtyard tunnel "
        "reservoir_covered",
        LOW: "manhole drinking_fountain survey_point water_tap water_well planter",
    },
    "power": {
        "structure": ANY,
        "power_line": "line",
        "wire": "minor_line cable",
        "pylon": "tower portal",
        "pole": "pole catenary_mast cable_distribution_cabinet",
    },
    "communication": {"wire": "line", LABELS: ANY},
    "aerialway": {"cableway": ANY},
    "roller_coaster": {"structure": ANY},
    "attraction": {"structure": ANY, LABELS: "animal"},
    "advertising": {"pole": ANY},
    "playground": {"pole": ANY, LOW: "sandpit"},
    "seamark:type": {"structure": ANY, LABELS: "harbour mooring berth anchorage notice"},
    "natural": {
        LAND: ANY,
        "tree": "tree tree_row tree_group wood",
        "hedge": "scrub shrub shrubbery",
        "cliff": "cliff",
        "structure": "rock stone",
        WATER: "water wetland bay strait mud reef shoal",
        COASTLINE: "coastline",
    },
    "landuse": {
        LAND: ANY,
        "tree": "forest orchard",
        WATER: "reservoir basin salt_pond aquaculture",
    },
    "landcover": {LAND: ANY, "tree": "trees", WATER: "water"},
    "water": {WATER: ANY},
    "waterway": {WATER: ANY, "structure": "dam"},
    "leisure": {
        LAND: ANY,
        WATER: "swimming_pool swimming_area",
        "structure": "bleachers bandstand bird_hide",
        LOW: "picnic_table",
    },
    "highway": {ROADS: ANY, "pole": "street_lamp traffic_signals speed_camera traffic_mirror"},
    "area:highway": {ROADS: ANY},
    "railway": {ROADS: ANY, "pole": "signal"},
    "aeroway": {
        ROADS: ANY,
        "structure": "terminal hangar tower control_tower jet_bridge navigationaid",
        "pole": "windsock",
    },
    "amenity": {
        LABELS: ANY,
        LAND: "parking parking_space bicycle_parking motorcycle_parking bicycle_rental school "
        "college university kindergarten hospital grave_yard marketplace bus_station taxi "
        "recycling charging_station car_sharing biergarten",
        "pole": "shelter clock",
        WATER: "fountain",
        LOW: "bench waste_basket waste_disposal post_box drinking_water",
    },
    "tourism": {
        LABELS: ANY,
        "structure": "artwork",
        LAND: "camp_site caravan_site picnic_site zoo",
    },
    "historic": {
        "structure": ANY,
        LABELS: "yes",
        LOW: "boundary_stone milestone tomb",
        LAND: "district battlefield archaeological_site",
    },
    "parking": {LAND: ANY, "structure": "multi-storey carports garage_boxes sheds"},
    "emergency": {LABELS: ANY, "pole": "siren"},
    "military": {LAND: ANY, "structure": "bunker"},
    "bridge:support": {"bridge": ANY},
    "electrified": {"wire": "contact_line yes"},
    "trolley_wire": {"wire": "yes"},
}
TAGS = {key: _by_word(meanings) for key, meanings in _TAG_WORDS.items()}
"""By key and value. A feature has the meanings of all its tags."""

KEYS = _by_word(
    {
        ROADS: "public_transport crossing traffic_calming junction footway cycleway noexit "
        "ford piste road_marking traffic_sign",
        LAND: "golf sport",
        BORDERS: "boundary route place admin_level",
        LOW: "kerb manhole tactile_paving",
        BURIED: "indoor",
        LABELS: "shop office craft healthcare club entrance door information vending",
    }
)
"""Keys that are harmless with any value, by what stands before a colon."""

GONE = frozenset(("demolished", "razed", "removed", "destroyed", "was", "proposed", "planned"))
STILL_THERE = ("disused:", "abandoned:", "construction:", "ruins:")
"""OpenStreetMap's lifecycle prefixes."""
METADATA = _words(
    "@id @relations id osm_id type name ref note fixme source created_by description ele layer "
    "check_date survey wikidata wikipedia alt_name old_name direction timestamp version changeset "
    "user uid meta relations"
)
"""Keys that say nothing of what an OpenStreetMap feature is."""
DETAILS = _words(
    "addr contact opening_hours level website access foot motor_vehicle maxheight maxwidth lit "
    "naptan backrest inscription"
)
"""Keys of an OpenStreetMap node that marks an address, a rule of the road or the like."""

OSM_ID_KEYS = ("osm_id", "osm_way_id", "osmid", "full_id")
COLUMNS = _words("landuse landcover water parking military sport place route indoor office door")
"""Keys of OpenStreetMap that other tables use in a sense of their own."""
OPEN_LAND = _words("grass meadow farmland recreation_ground village_green reservoir lake pond")
"""Values of theirs that no building has."""

CLASS_KEYS = ("kind", "type", "fclass", "class", "subtype", "category", "obstacle", "type_code")
CLASSES = _by_word(
    {
        BUILDING: "building buildingpart",
        "fence": "fence",
        "wall": "wall citywall retainingwall",
        "hedge": "hedge scrub shrub",
        "pole": "pole lamp streetlamp powerpole utilitypole trafficsignals",
        "wire": "wire cable minorline communicationline",
        "tree": "tree trees treerow wood forest orchard",
        "power_line": "powerline transmissionline",
        "pylon": "pylon powertower",
        "cableway": "cableway aerialway",
        "bridge": "bridge viaduct",
        "cliff": "cliff",
        "mast": "mast antenna chimney flagpole tower communicationtower",
        "crane": "crane",
        "wind_turbine": "windturbine turbine",
        "structure": "obstacle structure infrastructure",
        WATER: "water lake pond river riverbank stream canal reservoir wetland ocean sea",
        LAND: "pitch park grass meadow farmland landuse landcover land bathymetry",
        ROADS: "road segment connector",
        LABELS: "place address",
        BORDERS: "division divisionarea divisionboundary",
    }
)
"""The values of CLASS_KEYS, without punctuation."""
ROAD_CLASSES = _words(
    "motorway trunk primary secondary tertiary unclassified residential service track footway "
    "path proposed raceway construction busway "
    "cycleway bridleway steps pedestrian livingstreet rail motorwaylink trunklink "
    "primarylink secondarylink tertiarylink"
)
"""Only a line's. A building may be residential too."""

NO_FLY, KEEP_IN, UNRESTRICTED, GEOFENCE = "no-fly", "keep-in", "unrestricted zones", "geofence"
ZONE_KEYS = ("kind", "type", "zone", "restriction")
ZONES = _by_word(
    {
        NO_FLY: "nofly noflyzone keepout exclusion prohibited restricted reqauthorisation "
        "reqauthorization conditional uspace",
        KEEP_IN: "keepin inclusion",
        GEOFENCE: "geofence",
        UNRESTRICTED: "norestriction",
    }
)
"""The values of ZONE_KEYS, without punctuation: ours, and those of ED-269 and ED-318."""
