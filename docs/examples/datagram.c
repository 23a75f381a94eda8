/* A small, whole transport for the ranks of one machine. A frame's head travels as a Unix datagram, and its payload in
   a nameless file that is attached to it. Build it with -D_GNU_SOURCE. */
#include <errno.h>
#include <schemas/transport.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* An abstract socket name, as Linux draws one: a zero and five letters. An address is one for each lane. */
enum { name_size = 6, most_lanes = WEFT_LARGEST_ADDRESS / name_size };

struct route {
  struct route* next;
  struct weft_peer peer;
  struct sockaddr_un name;
  int socket; /* -1 until the first post */
  int error;  /* found by a post, for the next poll to report */
};

struct prefix {
  struct weft_peer from;
  uint64_t payload_size;
};

struct weft_lane {
  struct weft_peer self;
  uint32_t index, count;
  int inbox;
  int refused;   /* a post was answered WEFT_RETRY since the last poll */
  int abandoned; /* the host has disconnected the sender of the frame that is arriving */
  struct route* routes;
  struct prefix prefix;
  char head[WEFT_LARGEST_HEAD];
};

struct weft_transport {
  uint32_t count;
  struct weft_lane lanes[];
};

static const struct weft_host* host;

static int same(struct weft_peer a, struct weft_peer b) { return a.job == b.job && a.rank == b.rank; }

static struct route* route_to(struct weft_lane* lane, struct weft_peer peer) {
  for (struct route* route = lane->routes; route; route = route->next) {
    if (same(route->peer, peer)) return route;
  }
  struct route* route = malloc(sizeof *route);
  if (!route) abort();
  *route = (struct route){lane->routes, peer, {AF_UNSPEC}, -1, 0};
  return lane->routes = route;
}

static void hang_up(struct route* route) {
  if (route->socket >= 0) close(route->socket);
  route->socket = -1;
  route->error = 0;
}

static void close_transport(struct weft_transport* transport) {
  for (struct weft_lane* lane = transport->lanes; lane < transport->lanes + transport->count; ++lane) {
    close(lane->inbox);
    for (struct route *route = lane->routes, *next; route; route = next) {
      next = route->next;
      hang_up(route);
      free(route);
    }
  }
  free(transport);
}

static struct weft_transport* open_transport(const struct weft_transport_setup* setup) {
  if (!setup->one_machine || setup->lanes > most_lanes) {
    host->explain_failure(host, "it works only within one machine");
    return NULL;
  }
  struct weft_transport* transport = calloc(1, sizeof *transport + setup->lanes * sizeof(struct weft_lane));
  while (transport && transport->count < setup->lanes) {
    struct weft_lane* lane = &transport->lanes[transport->count];
    lane->self = setup->self;
    lane->count = setup->lanes;
    lane->index = transport->count++;
    lane->inbox = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* Linux then says who sent each datagram, so this transport needs no proof of the job's secret. */
    if (setsockopt(lane->inbox, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) != 0 ||
        bind(lane->inbox, &(struct sockaddr){AF_UNIX}, sizeof(sa_family_t)) != 0) {
      host->explain_failure(host, strerror(errno));
      close_transport(transport);
      return NULL;
    }
  }
  return transport;
}

static uint64_t write_address(struct weft_transport* transport, void* address) {
  for (uint32_t index = 0; index < transport->count; ++index) {
    struct sockaddr_un name;
    getsockname(transport->lanes[index].inbox, (struct sockaddr*)&name, &(socklen_t){sizeof name});
    memcpy((char*)address + index * name_size, name.sun_path, name_size);
  }
  return transport->count * name_size;
}

static struct weft_lane* lane_at(struct weft_transport* transport, uint32_t index) { return &transport->lanes[index]; }

static void introduce(struct weft_lane* lane, struct weft_peer peer, const void* address, uint64_t size) {
  struct route* route = route_to(lane, peer);
  hang_up(route);
  route->name.sun_family = size == lane->count * name_size ? AF_UNIX : AF_UNSPEC;
  if (route->name.sun_family) memcpy(route->name.sun_path, (const char*)address + lane->index * name_size, name_size);
}

/* Returns 0, or -1 with errno set. */
static int send_frame(struct weft_lane* lane, struct route* route, const struct weft_frame* frame, int file) {
  errno = EDESTADDRREQ;
  if (route->name.sun_family != AF_UNIX) return -1;
  if (route->socket < 0) {
    route->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connect(route->socket, (struct sockaddr*)&route->name, sizeof(sa_family_t) + name_size) != 0) return -1;
  }
  struct prefix prefix = {lane->self, frame->payload_size};
  struct iovec pieces[] = {{&prefix, sizeof prefix}, {(void*)frame->head, frame->head_size}};
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof file)] = {0};
  struct msghdr message = {.msg_iov = pieces, .msg_iovlen = 2};
  if (frame->payload_size > 0) {
    if (write(file, frame->payload, frame->payload_size) != frame->payload_size) return -1;
    message.msg_control = control;
    message.msg_controllen = sizeof control;
    *CMSG_FIRSTHDR(&message) = (struct cmsghdr){CMSG_LEN(sizeof file), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &file, sizeof file);
  }
  return sendmsg(route->socket, &message, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

static enum weft_outcome post(struct weft_lane* lane, struct weft_peer peer, const struct weft_frame* frame) {
  struct route* route = route_to(lane, peer);
  const int file = frame->payload_size > 0 ? memfd_create("payload", MFD_CLOEXEC) : -1;
  const int sent = !route->error && send_frame(lane, route, frame, file) == 0;
  if (!sent && !route->error && errno != EAGAIN) route->error = errno;
  if (file >= 0) close(file);
  lane->refused |= !sent;
  return sent ? WEFT_DONE : WEFT_RETRY;
}

static void disconnect(struct weft_lane* lane, struct weft_peer peer) {
  hang_up(route_to(lane, peer));
  lane->abandoned |= same(peer, lane->prefix.from);
}

static int receive_frame(struct weft_lane* lane, struct weft_transport_events* events) {
  struct ucred sender = {.uid = -1};
  int file = -1;
  struct iovec pieces[] = {{&lane->prefix, sizeof lane->prefix}, {lane->head, sizeof lane->head}};
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof sender) + CMSG_LEN(sizeof file)];
  struct msghdr message = {
      .msg_iov = pieces, .msg_iovlen = 2, .msg_control = control, .msg_controllen = sizeof control};
  const ssize_t head_size = recvmsg(lane->inbox, &message, MSG_CMSG_CLOEXEC) - sizeof lane->prefix;
  if (head_size < 0) return 0;
  for (struct cmsghdr* part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
    if (part->cmsg_type == SCM_CREDENTIALS) memcpy(&sender, CMSG_DATA(part), sizeof sender);
    if (part->cmsg_type == SCM_RIGHTS) memcpy(&file, CMSG_DATA(part), sizeof file);
  }
  const struct weft_peer from = lane->prefix.from;
  const ssize_t size = lane->prefix.payload_size;
  if (sender.uid == getuid() && from.job == lane->self.job) {
    lane->abandoned = 0;
    const struct weft_landing landing = events->arrived(events, from, lane->head, head_size, size);
    if (size > 0 && landing.place && !lane->abandoned) {
      if (pread(file, landing.place, size, 0) == size) {
        events->landed(events, from, landing.token);
      } else {
        events->broken(events, from, "a payload could not be read");
      }
    }
  }
  if (file >= 0) close(file);
  return 1;
}

static int poll_lane(struct weft_lane* lane, struct weft_transport_events* events) {
  int moved = 0;
  lane->refused = 0;
  for (struct route* route = lane->routes; route; route = route->next) {
    const int error = route->error;
    if (!error) continue;
    hang_up(route);
    events->broken(events, route->peer, strerror(error));
    moved = 1;
  }
  return receive_frame(lane, events) || moved;
}

static int descriptor(struct weft_lane* lane) { return lane->inbox; }

/* Nothing wakes the inbox when a peer has room again, so the host is asked to come back in a millisecond. */
static int64_t arm(struct weft_lane* lane) { return lane->refused ? 1000000 : WEFT_NO_DEADLINE; }

WEFT_PLUGIN_ENTRY(transport, services) {
  static const struct weft_transport_calls calls = {
      .open = open_transport,
      .close = close_transport,
      .address = write_address,
      .lane = lane_at,
      .introduce = introduce,
      .post = post,
      .disconnect = disconnect,
      .poll = poll_lane,
      .descriptor = descriptor,
      .arm = arm,
  };
  host = services;
  return &calls;
}
