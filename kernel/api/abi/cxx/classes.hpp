// The classes of the C++ bindings, laid out as in the headers of MPICH and Open MPI. Each has a table of virtual
// methods and a C handle. Names and types here are those of the symbols that programs ask for.
#pragma once

#include <mpi.h>

#include WEFT_METHODS

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are MPI's
namespace MPI {

class Cartcomm;
class Comm;
class Datatype;
class Errhandler;
class Graphcomm;
class Group;
class Info;
class Intercomm;
class Intracomm;
class Op;
class Prequest;
class Request;

#define WEFT_HOLDER(Class, Handle, null)        \
 public:                                        \
  Class(Handle given = null) : handle(given) {} \
  Class(const Class&) = default;                \
  virtual ~Class();                             \
  Handle handle;

#define WEFT_CACHING(Class, Handle, Value)                                                                     \
  using Copy = int(const Class&, int, void*, Value*, void*, bool&);                                            \
  using Delete = int(Class&, int, void*, void*);                                                               \
  static int Create_keyval(Copy* on_copy, Delete* on_delete, void* state);                                     \
  static int do_create_keyval(int (*copy_in_c)(Handle, int, void*, void*, void*, int*),                        \
                              int (*delete_in_c)(Handle, int, void*, void*), Copy* on_copy, Delete* on_delete, \
                              void* state, int& key);

class Datatype {
  WEFT_HOLDER(Datatype, MPI_Datatype, MPI_DATATYPE_NULL)
  WEFT_METHODS_OF_Datatype
#ifdef MPICH
  WEFT_CACHING(Datatype, MPI_Datatype, void)
#else
  WEFT_CACHING(Datatype, MPI_Datatype, const void)
#endif
};

class Status {
  WEFT_HOLDER(Status, MPI_Status, MPI_Status{})
  WEFT_METHODS_OF_Status
};

class Errhandler {
  WEFT_HOLDER(Errhandler, MPI_Errhandler, MPI_ERRHANDLER_NULL)
  WEFT_METHODS_OF_Errhandler
};

class Group {
  WEFT_HOLDER(Group, MPI_Group, MPI_GROUP_NULL)
  WEFT_METHODS_OF_Group
};

class Info {
  WEFT_HOLDER(Info, MPI_Info, MPI_INFO_NULL)
  WEFT_METHODS_OF_Info
};

using User_function = void(const void*, void*, int, const Datatype&);

class Op {
  WEFT_HOLDER(Op, MPI_Op, MPI_OP_NULL)
  WEFT_METHODS_OF_Op
};

class Request {
  WEFT_HOLDER(Request, MPI_Request, MPI_REQUEST_NULL)
  WEFT_METHODS_OF_Request
};

class Prequest : public Request {
 public:
  WEFT_METHODS_OF_Prequest
};

class Grequest : public Request {
 public:
  WEFT_METHODS_OF_Grequest Grequest Start(int (*query)(void*, Status&), int (*free)(void*), int (*cancel)(void*, bool),
                                          void* state);
};

class Win {
  WEFT_HOLDER(Win, MPI_Win, MPI_WIN_NULL)
  WEFT_METHODS_OF_Win WEFT_CACHING(Win, MPI_Win, void) static Errhandler
      Create_errhandler(void (*function)(Win&, int*, ...));
};

class File {
  WEFT_HOLDER(File, MPI_File, MPI_FILE_NULL)
  WEFT_METHODS_OF_File static Errhandler Create_errhandler(void (*function)(File&, int*, ...));
};

#ifdef MPICH
class Comm {
  WEFT_HOLDER(Comm, MPI_Comm, MPI_COMM_NULL)
#else
class Comm_Null {
  WEFT_HOLDER(Comm_Null, MPI_Comm, MPI_COMM_NULL)
};

class Comm : public Comm_Null {
 public:
  Comm();
  Comm(const Comm_Null& other);
  Comm(MPI_Comm given) : Comm_Null(given) {}
#endif
  WEFT_METHODS_OF_Comm WEFT_CACHING(Comm, MPI_Comm, void) static Errhandler
      Create_errhandler(void (*function)(Comm&, int*, ...));
};

#define WEFT_COMMUNICATOR(Class, Base, methods)            \
  class Class : public Base {                              \
   public:                                                 \
    Class(MPI_Comm given = MPI_COMM_NULL) : Base(given) {} \
    methods Class& Clone() const override;                 \
  }
WEFT_COMMUNICATOR(Intracomm, Comm, WEFT_METHODS_OF_Intracomm);
WEFT_COMMUNICATOR(Intercomm, Comm, WEFT_METHODS_OF_Intercomm);
WEFT_COMMUNICATOR(Cartcomm, Intracomm, WEFT_METHODS_OF_Cartcomm);
WEFT_COMMUNICATOR(Graphcomm, Intracomm, WEFT_METHODS_OF_Graphcomm);

#ifdef MPICH
WEFT_COMMUNICATOR(Nullcomm, Comm, );

class Exception {
 public:
  explicit Exception(int given) : code(given) {}
  Exception(const Exception&) = default;
  virtual ~Exception();

  int code;
  char text[MPI_MAX_ERROR_STRING]{};
};
#else
class Exception {
 public:
  explicit Exception(int given);
  Exception(const Exception& other) : Exception(other.code) {}
  ~Exception() { delete[] text; }

  int code;
  char* text;
  int error_class = -1;
};
#endif

WEFT_METHODS_OF_MPI

extern Intracomm COMM_WORLD;

}  // namespace MPI
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
