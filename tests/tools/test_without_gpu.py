from tests.tools.installation import PROGRAMS


def test_a_job_that_can_have_no_gpu_is_told_so_and_loads_nothing_for_one(weft, build_program):
    has_gpu = any(plugin["kind"] == "memory" and plugin["usable"] for plugin in weft.info()["plugins"])
    variables = {"WEFT_DEVICE_BUFFERS": "false"} if has_gpu else {}
    printed = weft.run("mpiexec", "-n", "1", build_program(PROGRAMS / "ask_for_cuda.c"), **variables)
    assert printed == "compiled 1, early 0, now 0, loaded 0"
