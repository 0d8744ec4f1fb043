"""The inputs and jobs of breadth.py. Each job is a chain of nodes, and the query that gives DuckDB the same work."""
from dataclasses import dataclass, field
from typing import Any

Node = dict[str, Any]

TRIPS = """select i as id, timestamp '2025-01-01' + to_milliseconds(i * 31000 + (hash(i, 1) % 9000)::int) as started,
  ['Zürich', 'São Paulo', '東京', 'Kraków', 'Leeds', 'Thiruvananthapuram'][(hash(i * 3) % 6)::int + 1] as city,
  md5((hash(i * 5) % (ROWS * 50))::text) as rider, (hash(i * 7) % 5000)::int as driver,
  (hash(i * 11) % 90000) / 100 as fare, hash(i * 13) / 1e17 as km,
  'gate ' || hash(i * 17) % 90 || ';rain;ride-' || hash(i * 19) % 999 as tags from range(ROWS) t(i)"""
LINES = "format csv, header false, quote '', delimiter e'\\x01'"
WIDE = ", ".join(f"hash(id + {column}) % 1000 as c{column}" for column in range(400))
APP_LINE = """strftime(started, '%Y-%m-%d %H:%M:%S,%g') || ' INFO [pool-' || driver || '] user=' || rider
  || ' ms=' || id % 900"""
INPUTS = {
    "trips.csv": ("from trips", "header"),
    "trips.csv.gz": ("from trips", "header"),
    "quoted.csv": ("from trips", "header, force_quote *"),
    "dirty.csv": ("select * replace (if(id % 10 < 3, 'n/a', driver::text) as driver) from trips", "header"),
    "many": ("select *, id // 500 as part from trips", "format csv, header, partition_by part"),
    "wide.csv": (f"select {WIDE} from trips where id % 25 = 0", "header"),
    "long.log": ("select repeat(rider || ' ', 3000) from trips where id % 1000 = 0", LINES),
    "app.log": (f"select {APP_LINE} from trips", LINES),
    "trips.jsonl": ("select id, city, fare, {driver: driver, tags: split(tags, ';')} more, rider from trips", "format json"),
    "trips.json": ("select id, city, fare, rider from trips", "format json, array true"),
    "trips.parquet": ("from trips", "format parquet"),
    "tenfold.parquet": ("select city, fare, driver from range(10), trips", "format parquet"),
    "riders.csv": ("select distinct rider, rider[1:3] as plan from trips order by 1", "header"),
}

TYPES = {"id": "int", "started": "timestamp", "driver": "int", "fare": "float", "km": "float"}
COLUMNS = "{id: bigint, started: timestamp, city: text, rider: text, driver: bigint, fare: double, km: double, tags: text}"


@dataclass
class Case:
    name: str
    nodes: list[Node]
    query: str | None
    sink: Node = field(default_factory=lambda: {"kind": "write_csv", "path": "out.csv"})


def node(kind: str, **settings: object) -> Node:
    return {"kind": kind, **settings}


def csv(path: str = "trips.csv") -> Node:
    return node("read_csv", path=path, types=TYPES)


def table(path: str = "trips.csv") -> str:
    options = "header=true, auto_detect=false, hive_partitioning=false, quote='\"'"
    # Keeping each bad row with its place and reason is the work that a trap does.
    options += ", store_rejects=true" if path == "dirty.csv" else ""
    return f"read_csv('{path}', {options}, columns={COLUMNS})"


def lines(path: str) -> str:
    return f"read_csv('{path}', header=false, auto_detect=false, delim=e'\\x01', quote='', columns={{line: text}})"


def keep(*names: str) -> Node:
    return node("select", keep=list(names))


def named(texts: tuple[str, ...]) -> dict[str, str]:
    return {f"r{index}": text for index, text in enumerate(texts)}


def grouping(name: str, by: str, *texts: str, path: str = "trips.csv") -> Case:
    query = f"select {by}, {', '.join(texts)} from {table(path)} group by all"
    return Case(name, [csv(path), node("aggregate", by=by, set=named(texts))], query)


def reading(name: str, path: str) -> Case:
    return grouping(name, "city", "max(id)", "max(driver)", "max(started)", "max(fare)", "max(km)", path=path)


def computing(name: str, *texts: str) -> Case:
    nodes = [csv(), node("compute", set=named(texts)), keep(*named(texts))]
    return Case(f"functions: {name}", nodes, f"select {', '.join(texts)} from {T}")


def writing(name: str, kind: str, path: str) -> Case:
    return Case(f"write {name}", [csv()], f"from {T}", node(kind, path=path))


T, LOG, APP = table(), lines("app.log"), node("read_lines", path="app.log")
JSON_LINES, PARQUET = node("read_lines", path="trips.jsonl"), node("read_parquet", path="trips.parquet")
PATTERN = r"^(?P<time>\S+ \S+) (?P<level>\w+) \[(?P<thread>.*?)\] (?P<text>.*)"
JSON_TYPES = {"city": "text", "fare": "float"}
JSON_CALLS = ("json_extract_string(line, '$.more.tags[2]')", "json_keys(line)")
RARE = "city IN ('東京', 'Leeds') AND tags LIKE '%ride-1%'"
FARES = [node("aggregate", by="city", set={"n": "sum(fare)"})], "select city, sum(fare) from 'trips.parquet' group by all"
AS_DECIMAL = T.replace("fare: double", "fare: 'decimal(9,2)'")

CASES = [
    reading("read CSV", "trips.csv"),
    reading("read CSV, all quoted", "quoted.csv"),
    reading("read CSV, gzip", "trips.csv.gz"),
    reading("read CSV, 30% bad", "dirty.csv"),
    reading("read CSV, 2,000 files", "many/*/*.csv"),
    Case("read CSV, 400 columns", [node("read_csv", path="wide.csv"), keep("c7", "c399")],
         "select c7, c399 from read_csv('wide.csv', all_varchar=true, sample_size=1)"),
    Case("read lines of 100 kB", [node("read_lines", path="long.log"), node("filter", where="contains(line, 'abc')")],
         f"from {lines('long.log')} where contains(line, 'abc')"),
    Case("read JSON Lines, nested", [node("read_json", path="trips.jsonl", types=JSON_TYPES | {"more.driver": "int"})],
         """select city, fare, more.driver
            from read_ndjson('trips.jsonl', columns={city: text, fare: double, more: 'struct(driver bigint)'})"""),
    Case("read JSON array", [node("read_json", path="trips.json", types=JSON_TYPES)],
         "from read_json('trips.json', format='array', columns={city: text, fare: double})"),
    Case("read Parquet", [PARQUET], "from 'trips.parquet'"),
    Case("read Parquet, two columns used", [PARQUET, *FARES[0]], FARES[1]),
    Case("read Parquet, two columns named", [PARQUET | {"columns": ["city", "fare"]}, *FARES[0]], FARES[1]),
    Case("read Parquet, two columns of ten times the rows", [PARQUET | {"path": "tenfold.parquet"}, *FARES[0]],
         FARES[1].replace("trips", "tenfold")),
    writing("CSV", "write_csv", "out.csv"),
    writing("CSV, gzip", "write_csv", "out.csv.gz"),
    writing("JSON Lines", "write_json", "out.json"),
    writing("Parquet", "write_parquet", "out.parquet"),
    Case("write lines", [APP], f"from {LOG}", node("write_lines", path="out.csv")),
    Case("write Excel, 5% of rows", [csv(), node("filter", where="id % 20 = 0")], None, node("write_excel", path="o.xlsx")),
    Case("regex", [APP, node("regex", field="line", pattern=PATTERN), keep("level", "thread")],
         f"""select m.level, m.thread
             from (select regexp_extract(line, '{PATTERN}', ['time', 'level', 'thread', 'text']) m from {LOG})"""),
    Case("timestamp", [APP, node("timestamp", field="line", into="ts"), keep("ts")],
         f"select strptime(line[:23], '%Y-%m-%d %H:%M:%S,%g') from {LOG}"),
    Case("key_value", [APP, node("key_value", field="line", types={"user": "text", "ms": "int"}), keep("user", "ms")],
         rf"select regexp_extract(line, ' user=(\S*)', 1), regexp_extract(line, ' ms=(\S*)', 1)::bigint from {LOG}"),
    Case("parse_json", [JSON_LINES, node("parse_json", field="line", types=JSON_TYPES), keep("city", "fare")],
         f"""select unnest(from_json(line, '{{"city": "text", "fare": "double"}}')) from {lines('trips.jsonl')}"""),
    Case("convert", [node("read_csv", path="trips.csv"), node("convert", types={"fare": "decimal(9,2)"}), keep("fare")],
         f"select fare from {AS_DECIMAL}"),
    Case("split", [csv(), node("split", field="tags", separator=";", into=["a", "b", "c"]), keep("a", "c")],
         f"select split_part(tags, ';', 1), split_part(tags, ';', 3) from {T}"),
    Case("explode", [csv(), node("explode", field="tags", separator=";", into="tag"), keep("id", "tag")],
         f"select id, unnest(split(tags, ';')) from {T}"),
    Case("assert, route and filter", [csv(), node("assert", that="fare >= 0"), node("route", routes={"dear": "fare > 800"}),
                                      node("filter", where=RARE) | {"from": "n2.dear"}],
         f"from {T} where fare > 800 and {RARE}"),
    Case("union", [csv(), csv("quoted.csv"), node("union") | {"from": ["n0", "n1"]}],
         f"from {T} union all from {table('quoted.csv')}"),
    Case("limit", [csv(), node("limit", count=50, skip=900_000)], f"from {T} limit 50 offset 900000"),
    Case("sample", [csv(), node("sample", fraction=0.01)], None),
    Case("distinct", [csv(), keep("rider", "city"), node("distinct")], f"select distinct rider, city from {T}"),
    Case("sort by text", [csv(), node("sort", by=["city", "rider desc"])], f"from {T} order by city, rider desc"),
    Case("sort, top 100", [csv(), node("sort", by="km desc", limit=100)], f"from {T} order by km desc limit 100"),
    Case("join on a million texts", [node("read_csv", path="riders.csv"), csv(),
                                     node("join", on="rider", how="left") | {"from": ["n1", "n0"]}, keep("id", "plan")],
         f"select id, plan from {T} left join read_csv('riders.csv', all_varchar=true, sample_size=1) using (rider)"),
    Case("sequence", [csv(), node("sequence", by="driver", row_number="n", lag={"t": "started"}), keep("id", "n", "t")],
         f"select id, row_number() over w, lag(started) over w from {T} window w as (partition by driver order by id)"),
    Case("window", [csv(), keep("id", "fare"), node("window", key="id", keep=1000)], None),
    Case("running aggregate", [csv(), node("aggregate", by="driver", set={"n": "sum(id)"}, running=True)],
         f"select driver, sum(id) over (partition by driver order by id) from {T}",
         node("write_csv", path="out.csv", opcode_field="op")),
    Case("script", [csv(), keep("id", "fare"), node("script", code="emit(#{n: row.id * 2})", types={"n": "int"})], None),
    grouping("aggregate: a million groups", "rider", "count(*)", "sum(fare)"),
    grouping("aggregate: count distinct", "city", "count(DISTINCT rider)"),
    grouping("aggregate: percentiles", "driver", "median(fare)", "quantile_cont(km, 0.95)", "stddev(km)"),
    grouping("aggregate: texts", "driver", "max(rider)", "first(city)", "string_agg(tags)"),
    computing("text", "upper(city)", "substring(rider, 3, 8)", "replace(tags, 'rain', 'sun')", "length(city)",
              "city || '-' || driver"),
    computing("regex", "regexp_replace(tags, '[0-9]+', '#', 'g')", "regexp_extract(rider, '[a-f]{3,}')",
              r"regexp_matches(tags, 'e-\d5')"),
    computing("number", "round(fare / (km + 1), 2)", "floor(sqrt(km))", "greatest(id % 7, driver % 5)",
              "CAST(fare AS decimal(9,2)) * 3"),
    computing("time", "date_trunc('month', started)", "strftime(started, '%d/%m/%Y %H:%M')", "dayofweek(started)",
              "time_bucket(INTERVAL '5 minutes', started)", "date_diff('day', DATE '2025-01-01', started)"),
    computing("null and CASE", "coalesce(nullif(city, 'Leeds'), rider)",
              "CASE WHEN fare > 500 THEN 'dear' WHEN km < 9 THEN 'near' END"),
    Case("functions: JSON", [JSON_LINES, node("compute", set=named(JSON_CALLS)), keep("r0", "r1")],
         f"select {', '.join(JSON_CALLS)} from {lines('trips.jsonl')}"),
]
