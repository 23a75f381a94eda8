// What libmpi_abi has besides the wrappers, which it shares with the libraries of the other ABIs.
namespace weft::c {

extern const bool callbacks_come_adapted = false;

}  // namespace weft::c
