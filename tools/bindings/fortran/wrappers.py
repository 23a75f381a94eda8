"""Writes the C++ function behind a Fortran procedure, which calls the C function of whichever mpi.h it is given."""

from ..c_arguments import Crossing
from ..c_syntax import type_of
from ..kinds import Family
from ..model import Direction, Parameter
from .procedures import HANDLES, Procedure, is_output, is_text

_ADAPTERS = {
    "MPI_User_function": "reduce<int>",
    "MPI_User_function_c": "reduce<MPI_Count>",
    "MPI_Grequest_query_function": "query_request",
    "MPI_Grequest_free_function": "free_request",
    "MPI_Grequest_cancel_function": "cancel_request",
    "MPI_Copy_function": "copy_attribute<Comm, int>",
    "MPI_Delete_function": "delete_attribute<Comm, int>",
    "MPI_Datarep_extent_function": "extent_in_file",
    "MPI_Datarep_conversion_function": "convert_data<int>",
    "MPI_Datarep_conversion_function_c": "convert_data<MPI_Count>",
    **{f"MPI_{kind}_errhandler_function": f"handle_error<{kind}>" for kind in ("Comm", "File", "Win", "Session")},
    **{
        f"MPI_{stem}_{action}_attr_function": f"{action}_attribute<{kind}, MPI_Aint>"
        for stem, kind in (("Comm", "Comm"), ("Type", "Datatype"), ("Win", "Win"))
        for action in ("copy", "delete")
    },
}
# In all other strings, leading blanks mean nothing.
_FREE_TEXTS = ("comm_name", "type_name", "win_name", "string")
# These count at the root only, and elsewhere need not even end in a blank string.
_COMMANDS = {
    "argv": "texts.arguments(root_ && !argv_null.is(argv) ? argv : nullptr, argv_length)",
    "array_of_commands": "texts.list(root_ ? array_of_commands : nullptr, array_of_commands_length, *count)",
    "array_of_argv": "texts.argument_lists(root_ && !argvs_null.is(array_of_argv) ? array_of_argv : nullptr, "
    "array_of_argv_length, *count)",
}


def plain(procedure: Procedure, name: str, gives_address: bool = False) -> list[str]:
    """Takes buffers by address. Only mpi_f08 `gives_address` of a buffer that it detaches."""
    call = procedure.call
    crossings = [_crossing(procedure, p, gives_address) for p in call.declared]
    function = f"own::{call.entry_point}" if procedure.own else f"WEFT_C({call.symbol})"
    invocation = f"{function}({', '.join(crossing.argument for crossing in crossings)})"
    if not procedure.reports:
        return _function(procedure, name, [f"return {invocation};" if call.returns else f"{invocation};"])
    lines = ["Texts texts;"] * any(map(is_text, procedure.arguments))
    if call.name.startswith("Comm_spawn"):
        lines.append("const bool root_ = is_root(*root, *comm);")
    lines += [line for crossing in crossings for line in crossing.before]
    lines.append(f"const int code = {invocation};")
    lines += [line for crossing in crossings for line in crossing.after]
    return _function(procedure, name, [*lines, "report(ierror, code);"])


def described(procedure: Procedure, name: str, inner: str, hot: bool) -> list[str]:
    """Takes buffers by descriptor, and goes on to the plain function `inner`."""
    call = procedure.call
    scope = f"Sort::{call.scope.kind.name}, {call.scope.name}" if call.scope else "Sort::none, nullptr"
    addresses = [f"{p.name} = sections.{_section(procedure, p)};" for p in procedure.buffers]
    lines = ["Sections sections;", *addresses, f'if (!sections.accepted("{call.symbol}", {scope}, ierror)) return;']
    names = [name for _, name in _parameters(procedure)]
    lines.append(f"{inner}({', '.join(names)});")
    if call.form is not None and call.declared[-1].kind.name == "request":
        lines.append("sections.leave_to(request);")
    if not hot:
        return _function(procedure, name, lines)
    # The other arrays have a function of their own, so that this one needs no frame.
    buffers = [p.name for p in procedure.buffers]
    whole = " && ".join(f"is_whole({buffer})" for buffer in buffers)
    addresses = [f"base_of({name})" if name in buffers else name for name in names]
    choice = f"{whole} ? {inner}({', '.join(addresses)}) : general_{name}({', '.join(names)});"
    general = _function(procedure, f"general_{name}", lines, "[[gnu::noinline]] static")
    return [*general, *_function(procedure, name, [choice])]


def _section(procedure: Procedure, buffer: Parameter) -> str:
    call = procedure.call
    lasting = "async" in buffer.qualifiers
    if buffer.kind.name == "memory":
        return f"{'whole' if lasting else 'first'}({buffer.name})"
    if any(p.name == "partitions" for p in call.declared):
        return f"typed({buffer.name}, count, datatype, partitions)"
    # In the other collectives, a count is that of one of many blocks.
    if buffer.described_by and (call.form is None or call.entry_point == "bcast"):
        return f"typed({buffer.name}, {', '.join(buffer.described_by)})"
    if buffer.name == "location" or (lasting and call.form is None):
        return f"first({buffer.name})"
    return f"copied({buffer.name}, {str(buffer.direction is not Direction.IN).lower()})"


def _function(procedure: Procedure, name: str, body: list[str], linkage: str = 'extern "C"') -> list[str]:
    returns = procedure.call.returns.type if procedure.call.returns else "void"
    parameters = ", ".join(f"{type_} {name}" for type_, name in _parameters(procedure))
    return ["", f"{linkage} {returns} {name}({parameters}) {{", *(f"  {line}" for line in body), "}"]


def _parameters(procedure: Procedure) -> list[tuple[str, str]]:
    return [
        *((_type(procedure, p), p.name) for p in procedure.arguments),
        *[("int*", "ierror")] * procedure.reports,
        *(("std::size_t", f"{p.name}_length") for p in procedure.arguments if is_text(p)),
    ]


def _type(procedure: Procedure, parameter: Parameter) -> str:
    kind = parameter.kind
    if is_text(parameter):
        return "char*"
    if kind.family in (Family.MEMORY, Family.CALLBACK):
        return "void*"
    if kind.family is Family.POINTER:
        return "int*" if procedure.old else "MPI_Aint*"
    return "int*" if kind.name in HANDLES else f"{type_of(kind, procedure.call.large)}*"


def _crossing(procedure: Procedure, parameter: Parameter, gives_address: bool) -> Crossing:
    name, kind = parameter.name, parameter.kind
    if parameter not in procedure.arguments:
        return Crossing("{}")
    if kind.name in HANDLES:
        return _handles(procedure, parameter) if parameter.is_array else _handle(parameter)
    if name in _COMMANDS:
        return Crossing(_COMMANDS[name])
    match kind.family:
        case Family.STRING:
            return _string(procedure, parameter)
        case Family.MEMORY:
            return Crossing(f"{'c_memory' if kind.name == 'memory' else 'c_buffer'}({name})")
        case Family.STATUS:
            return Crossing(f"{'c_statuses' if parameter.is_array else 'c_status'}({name})")
        case Family.POINTER:
            return _pointer(procedure, parameter, gives_address)
        case Family.CALLBACK:
            type_ = type_of(kind, procedure.call.large)
            closure = f"closure<{type_}>({_ADAPTERS[type_]}, {name})"
            return Crossing(f"converts_nothing({name}) ? nullptr : {closure}" if "conversion" in name else closure)
    return _number(procedure, parameter)


def _number(procedure: Procedure, parameter: Parameter) -> Crossing:
    name, kind = parameter.name, parameter.kind.name
    if kind == "index" and parameter.is_array:
        return Crossing(name, ["*outcount = 0;"], [f"count_from_one({name}, *outcount);"])
    if kind == "index":
        return Crossing(name, [f"*{name} = MPI_UNDEFINED;"], [f"count_from_one({name}, 1);"])
    if kind == "weight":
        return Crossing(f"c_weights({name})")
    if kind == "range":
        return Crossing(f"reinterpret_cast<int(*)[3]>({name})")
    if name == "array_of_errcodes":
        return Crossing(f"c_errcodes({name})")
    if any(p.length == name and is_text(p) for p in procedure.arguments):
        return Crossing(f"&{name}_" if kind == "capacity" else f"{name}_")
    if parameter.direction is not Direction.IN or parameter.is_array:
        return Crossing(name)
    return Crossing(f"c_keyval(*{name})" if kind == "keyval" else f"*{name}")


def _handle(parameter: Parameter) -> Crossing:
    name, kind = parameter.name, HANDLES[parameter.kind.name]
    if parameter.direction is Direction.IN:
        return Crossing(f"{kind}::to_c(*{name})")
    number = f"{kind}::to_fortran({name}_)"
    if is_output(parameter):
        return Crossing(f"&{name}_", [f"MPI_{kind} {name}_ = {kind}::null();"], [f"*{name} = {number};"])
    return Crossing(f"&{name}_", [f"MPI_{kind} {name}_ = {kind}::to_c(*{name});"], [f"update({name}, {number});"])


def _handles(procedure: Procedure, parameter: Parameter) -> Crossing:
    name = parameter.name
    if parameter.length:
        length = f"*{parameter.length}"
    elif name == "array_of_info":
        length = "root_ ? *count : 0"
    elif "neighbor" in procedure.call.entry_point:
        length = f"{'destination_count' if name == 'sendtypes' else 'source_count'}(*comm)"
    else:
        length = "in_place.is(sendbuf) ? 0 : " * (name == "sendtypes") + "peer_count(*comm)"
    given = "" if is_output(parameter) else f"{name}, "
    after = [] if parameter.direction is Direction.IN else [f"{name}_.store({name});"]
    return Crossing(f"{name}_.get()", [f"Handles<{HANDLES[parameter.kind.name]}> {name}_({given}{length});"], after)


def _string(procedure: Procedure, parameter: Parameter) -> Crossing:
    name, length = parameter.name, parameter.length
    if parameter.direction is Direction.IN:
        return Crossing(f"texts.{'unpadded' if name in _FREE_TEXTS else 'trimmed'}({name}, {name}_length)")
    kinds = {p.name: p.kind.name for p in procedure.arguments}
    found = "code == MPI_SUCCESS" + (f" && *{parameter.condition} != 0" if parameter.condition else "")
    store = ("*resultlen = " if "resultlen" in kinds else "") + f"store_padded({name}_, {name}, {name}_length);"
    if length not in kinds:
        return Crossing(f"{name}_", [f"char* const {name}_ = texts.room({length});"], [f"if ({found}) {store}"])
    bound = f"at_most(*{length}, {name}_length)"
    room = f"char* const {name}_ = texts.room({length}_);"
    if kinds[length] != "capacity":
        return Crossing(f"{name}_", [f"const int {length}_ = {bound};", room], [f"if ({found}) {store}"])
    after = [f"if ({found} && *{length} > 0) {store}", f"if ({found}) *{length} = {length}_ - 1;"]
    return Crossing(f"{name}_", [f"int {length}_ = c_capacity({bound});", room], after)


def _pointer(procedure: Procedure, parameter: Parameter, gives_address: bool) -> Crossing:
    name = parameter.name
    value = f"void* {name}_ = nullptr;"
    if name == "buffer_addr":
        store = f"*{name} = reinterpret_cast<MPI_Aint>(fortran_memory({name}_));"
        return Crossing(f"&{name}_", [value], [store if gives_address else f"static_cast<void>({name});"])
    if parameter.kind.name == "attribute" and is_output(parameter):
        key = next(p.name for p in procedure.arguments if p.kind.name == "keyval")
        store = f"if (code == MPI_SUCCESS && *flag != 0) *{name} = fortran_attribute(c_keyval(*{key}), {name}_);"
        return Crossing(f"&{name}_", [value], [store])
    if parameter.kind.name == "attribute":
        return Crossing(f"AttributeValue(*{name}).get()")
    return Crossing(name if is_output(parameter) or procedure.call.name == "Grequest_start" else f"c_state(*{name})")


def predefined_callback(name: str, type_: str, function: str) -> list[str]:
    value = "int" if type_ == "MPI_Copy_function" else "MPI_Aint"
    if "DUP" in name:
        parameters, work = f"int*, int*, void*, {value}* in, {value}* out, int* flag", "*out = *in; *flag = 1; "
    elif "COPY" in name:
        parameters, work = "int*, int*, void*, void*, void*, int* flag", "*flag = 0; "
    else:
        parameters, work = ", ".join(["void*"] * (4 if "DELETE" in name else 6)), ""
    return [f'extern "C" void {function}({parameters}, int* ierror) {{ {work}*ierror = MPI_SUCCESS; }}']
