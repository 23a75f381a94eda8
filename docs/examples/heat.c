/* Heat spreading through a square plate whose top edge is held hot.
 *
 * The plate is cut in tiles, one for each rank. At every step a rank swaps the edges of its tile with its four
 * neighbours, then averages. At the end rank 0 solves the whole plate alone, and the two answers must be equal.
 *
 *   mpicc -O2 heat.c -o heat && mpiexec -n 4 ./heat [SIDE [STEPS]]
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* A part of the plate, inside a border one cell wide. */
struct Tile {
  int top, left, rows, columns;
  double *now, *next;
};

static double* cell(const struct Tile* tile, double* cells, int row, int column) {
  return &cells[(size_t)(row + 1) * (tile->columns + 2) + column + 1];
}

static struct Tile make_tile(int top, int left, int rows, int columns) {
  const size_t cells = (size_t)(rows + 2) * (columns + 2);
  struct Tile tile = {top, left, rows, columns, calloc(cells, sizeof(double)), calloc(cells, sizeof(double))};
  if (tile.now == NULL || tile.next == NULL) {
    fprintf(stderr, "heat: no memory for %d x %d cells\n", rows, columns);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  for (int column = 0; top == 0 && column < columns; ++column) {
    *cell(&tile, tile.now, -1, column) = *cell(&tile, tile.next, -1, column) = 100;
  }
  return tile;
}

static void free_tile(struct Tile* tile) {
  free(tile->now);
  free(tile->next);
}

static void relax(struct Tile* tile) {
  const int stride = tile->columns + 2;
  for (int row = 0; row < tile->rows; ++row) {
    const double* from = cell(tile, tile->now, row, 0);
    double* to = cell(tile, tile->next, row, 0);
    for (int i = 0; i < tile->columns; ++i)
      to[i] = (from[i - stride] + from[i + stride] + from[i - 1] + from[i + 1]) / 4;
  }
  double* const old = tile->now;
  tile->now = tile->next;
  tile->next = old;
}

static MPI_Datatype block_type(int rows, int columns, int stride) {
  MPI_Datatype type;
  MPI_Type_vector(rows, columns, stride, MPI_DOUBLE, &type);
  MPI_Type_commit(&type);
  return type;
}

static void solve(struct Tile* tile, int steps, MPI_Comm grid) {
  int up, down, left, right;
  MPI_Cart_shift(grid, 0, 1, &up, &down);
  MPI_Cart_shift(grid, 1, 1, &left, &right);
  const int rows = tile->rows, columns = tile->columns;
  MPI_Datatype column = block_type(rows, 1, columns + 2);
  for (int step = 0; step < steps; ++step) {
    MPI_Request requests[8];
    MPI_Irecv(cell(tile, tile->now, -1, 0), columns, MPI_DOUBLE, up, 0, grid, &requests[0]);
    MPI_Irecv(cell(tile, tile->now, rows, 0), columns, MPI_DOUBLE, down, 0, grid, &requests[1]);
    MPI_Irecv(cell(tile, tile->now, 0, -1), 1, column, left, 0, grid, &requests[2]);
    MPI_Irecv(cell(tile, tile->now, 0, columns), 1, column, right, 0, grid, &requests[3]);
    MPI_Isend(cell(tile, tile->now, 0, 0), columns, MPI_DOUBLE, up, 0, grid, &requests[4]);
    MPI_Isend(cell(tile, tile->now, rows - 1, 0), columns, MPI_DOUBLE, down, 0, grid, &requests[5]);
    MPI_Isend(cell(tile, tile->now, 0, 0), 1, column, left, 0, grid, &requests[6]);
    MPI_Isend(cell(tile, tile->now, 0, columns - 1), 1, column, right, 0, grid, &requests[7]);
    MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
    relax(tile);
  }
  MPI_Type_free(&column);
}

/* How many of the tile's cells differ from those of the whole plate. */
static long differences(const struct Tile* tile, const struct Tile* plate) {
  long count = 0;
  for (int row = 0; row < tile->rows; ++row) {
    for (int i = 0; i < tile->columns; ++i) {
      count += *cell(tile, tile->now, row, i) != *cell(plate, plate->now, tile->top + row, tile->left + i);
    }
  }
  return count;
}

static void draw(const struct Tile* plate) {
  enum { ROWS = 12, COLUMNS = 48 };
  static const char shades[] = " .:-=+*#%@@";
  for (int row = 0; row < ROWS; ++row) {
    printf("  |");
    for (int i = 0; i < COLUMNS; ++i) {
      const double degrees =
          *cell(plate, plate->now, row * plate->rows / ROWS, (2 * i + 1) * plate->columns / (2 * COLUMNS));
      putchar(shades[(int)(degrees / 10 + 0.5)]);
    }
    puts("|");
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int side = argc > 1 ? atoi(argv[1]) : 192, steps = argc > 2 ? atoi(argv[2]) : 20000;
  int rank, ranks, shape[2] = {0, 0}, periodic[2] = {0, 0}, place[2];
  MPI_Comm grid;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 2, shape);
  MPI_Cart_create(MPI_COMM_WORLD, 2, shape, periodic, 0, &grid);
  MPI_Comm_rank(grid, &rank);
  MPI_Cart_coords(grid, rank, 2, place);
  if (side < shape[0] || side > 40000 || steps < 1) {
    if (rank == 0) fprintf(stderr, "usage: heat [SIDE [STEPS]], with a side from %d to 40000\n", shape[0]);
    MPI_Finalize();
    return EXIT_FAILURE;
  }

  const int top = place[0] * side / shape[0], left = place[1] * side / shape[1];
  struct Tile tile =
      make_tile(top, left, (place[0] + 1) * side / shape[0] - top, (place[1] + 1) * side / shape[1] - left);
  MPI_Barrier(grid);
  const double start = MPI_Wtime();
  solve(&tile, steps, grid);
  MPI_Barrier(grid);
  const double middle = MPI_Wtime();

  struct Tile plate = make_tile(0, 0, side, side);
  for (int step = 0; rank == 0 && step < steps; ++step) relax(&plate);
  const double end = MPI_Wtime();
  MPI_Bcast(plate.now, (side + 2) * (side + 2), MPI_DOUBLE, 0, grid);
  long wrong = differences(&tile, &plate);
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_LONG, MPI_SUM, grid);

  if (rank == 0) {
    draw(&plate);
    printf("%d x %d cells, %d steps: %.3f s on %d x %d ranks, %.3f s on one\n", side, side, steps, middle - start,
           shape[0], shape[1], end - middle);
    if (wrong == 0)
      puts("Every cell equals the serial answer.");
    else
      printf("%ld cells differ from the serial answer.\n", wrong);
  }
  free_tile(&tile);
  free_tile(&plate);
  MPI_Comm_free(&grid);
  MPI_Finalize();
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
