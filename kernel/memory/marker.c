/* An empty library. Its entry in the loader's list is all that library_watch.hpp needs of it. */
typedef int nothing;
