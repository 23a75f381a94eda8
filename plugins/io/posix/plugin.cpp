// The POSIX plugin's side of the plugin contract.
#include "plugins/io/posix/file.hpp"

namespace weft::posix {

const weft_host* host = nullptr;
const weft_datatype_services* datatypes = nullptr;
const weft_team_services* teams = nullptr;
const weft_sharing_services* sharing = nullptr;

namespace {

File& own(weft_io_file* file) { return *static_cast<File*>(file); }

int open_file(weft_team* team, const char* name, int mode, int refusal, const weft_io_hint* hints, Count hint_count,
              weft_io_file** opened, Bytes* start) {
  return answer([&] {
    auto file = std::make_unique<File>(*team);
    *start = file->open(name, mode, Outcome(refusal), {hints, hints + hint_count});
    *opened = file.release();
  });
}

int close_file(weft_io_file* file) {
  return answer([&] { std::unique_ptr<File>(&own(file))->close(); });
}

void start(weft_io_file* file, const weft_io_access* access, weft_io_done* done, void* asker) {
  const int error_class = answer([&] { own(file).start(*access, done, asker); });
  if (error_class != MPI_SUCCESS) done(asker, error_class, 0);
}

// A call that passes one number on, and one that gives one back.
template <void (File::*Set)(Bytes)>
int set(weft_io_file* file, Bytes value) {
  return answer([&] { (own(file).*Set)(value); });
}

template <auto Get>
int get(weft_io_file* file, Bytes* value) {
  return answer([&] { *value = (own(file).*Get)(); });
}

constexpr weft_io_calls calls{
    .open = open_file,
    .close = close_file,
    .remove = [](const char* name) { return answer([&] { remove_file(path_of(name)); }); },
    .agree = [](weft_io_file* file, int refusal, std::int64_t value,
                const char* subject) { return answer([&] { own(file).agree(Outcome(refusal), value, subject); }); },
    .set_view = [](weft_io_file* file, const weft_io_view* view) { return answer([&] { own(file).set_view(*view); }); },
    .set_shared_pointer = set<&File::set_shared_pointer>,
    .set_hints = [](weft_io_file* file, const weft_io_hint* hints,
                    Count count) { return answer([&] { own(file).set_hints({hints, hints + count}); }); },
    .set_size = set<&File::set_size>,
    .preallocate = set<&File::preallocate>,
    .set_atomic = [](weft_io_file* file, int atomic) { own(file).set_atomic(atomic != 0); },
    .sync = [](weft_io_file* file) { return answer([&] { own(file).sync(); }); },
    .get_hints = [](weft_io_file* file, weft_io_take_hint* take,
                    void* asker) { return answer([&] { own(file).get_hints(take, asker); }); },
    .get_size = get<&File::size>,
    .get_shared_pointer = get<&File::shared_pointer>,
    .get_end = get<&File::end>,
    .locate = [](weft_io_file* file, Bytes offset,
                 Bytes* position) { return answer([&] { *position = own(file).locate(offset); }); },
    .access = [](weft_io_file* file, const weft_io_access* access,
                 Bytes* moved) { return answer([&] { *moved = own(file).access(*access); }); },
    .start = start};

}  // namespace

WEFT_PLUGIN_ENTRY(io, services) {
  host = services;
  datatypes = static_cast<const weft_datatype_services*>(host->services(host, WEFT_DATATYPE_SERVICES));
  teams = static_cast<const weft_team_services*>(host->services(host, WEFT_TEAM_SERVICES));
  sharing = static_cast<const weft_sharing_services*>(host->services(host, WEFT_SHARING_SERVICES));
  return &calls;
}

}  // namespace weft::posix
