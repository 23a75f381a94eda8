"""Writes the way that a call takes while it is watched: see kernel/hook/call.hpp."""

from .kinds import Family
from .model import Call, Direction

# Hooks have points of their own for these.
_LIFE = ("Init", "Init_thread", "Finalize", "Session_init", "Session_finalize")


def is_watchable(call: Call) -> bool:
    return call.returns is None and call.name not in _LIFE and not call.name.startswith("T_")


def detour(call: Call) -> str:
    """The first line of the function that checks the call."""
    names = ", ".join(parameter.name for parameter in call.declared)
    return f"if (must_be_watched()) [[unlikely]] return watched_{call.name}({names});"


def watched_body(call: Call, checking: str) -> list[str]:
    """The body of the function that the detour leads to, which comes back to the one named `checking`."""
    names = [parameter.name for parameter in call.declared]
    words = ", ".join(f"std::intptr_t({name})" for name in names)
    facts = f'"{call.symbol}", "{" ".join(names)}", words_, {_peer(call)}, {_bytes(call)}'
    return [
        "static constinit CallNumber number_;",
        f"const std::intptr_t words_[] = {{{words}}};" if names else "const std::span<const std::intptr_t> words_;",
        f"return WatchedCall(number_, {facts}).returns({checking}({', '.join(names)}));",
    ]


def _peer(call: Call) -> str:
    scope = call.scope
    peer = next((p for p in call.declared if p.kind.needs_peers and _is_value(call, p.name)), None)
    if peer is None or scope is None or scope.kind.name not in ("comm", "win"):
        return "WEFT_HOOK_NO_PEER"
    return f"peer_in({scope.name}, {peer.name})"


def _is_value(call: Call, name: str) -> bool:
    return any(p.name == name and p.direction is Direction.IN and not p.is_array for p in call.declared)


def _bytes(call: Call) -> str:
    buffers = [p for p in call.declared if p.kind.family is Family.MEMORY]
    described = [p for p in buffers if p.described_by]
    if "scatter" in call.name.lower():
        described.reverse()  # only the root has anything to send
    if described:
        size = "0"
        for buffer in reversed(described[:2]):
            size = f"{buffer.name} != MPI_IN_PLACE ? bytes_in({', '.join(buffer.described_by)}) : {size}"
        return size
    # Reductions and atomic operations have one type for all of their buffers.
    if not buffers or not _is_value(call, "datatype"):
        return "0"
    if _is_value(call, "target_rank"):
        return "bytes_in(1, datatype)"
    count = next((name for name in ("count", "recvcount") if _is_value(call, name)), None)
    return f"bytes_in({count}, datatype)" if count else "0"
