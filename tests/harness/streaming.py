"""Helpers that build and run streaming jobs."""

from tests.harness.sandbox import FARO, ROOT

LIB = "org.apache.hadoop.mapred.lib"
BY_FIELDS = f"mapreduce.job.output.key.comparator.class={LIB}.KeyFieldBasedComparator"


def build_streaming_command(*options, properties=(), generic=(), source="in", mapper="cat"):
    defined = [argument for setting in properties for argument in ("-D", setting)]
    mapping = ["-mapper", mapper] if mapper else []
    return "streaming", *generic, *defined, "-input", source, "-output", "out", *mapping, *options


def run_streaming_job(faro, text, *options, **settings):
    """Runs a job on `text`. Returns its parts."""
    if text is not None:
        faro.write("in", text)
    faro.run(*build_streaming_command(*options, **settings))
    return faro.read_parts()


def build_script_command(faro, text, *options, **settings):
    """The command of a job whose mapper is this shell script."""
    faro.write("map.sh", text)
    return build_streaming_command("-file", "map.sh", *options, mapper="map.sh", **settings)


def use_shim(faro):
    """Puts the shim on PATH, with no real Hadoop, and gives the trash a home in the sandbox."""
    faro.env = {name: value for name, value in faro.env.items() if not name.startswith("HADOOP")}
    faro.env["PATH"] = f"{ROOT / 'shim'}:{FARO.parent}:/usr/bin:/bin"
    faro.env["HOME"] = str(faro.root / "home")
    (faro.root / "home").mkdir()
