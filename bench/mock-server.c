// An OpenAI chat server that streams to a timetable. It is in C so that its own lateness stays far below what is measured.
// Usage: mock-server PORT CHUNKS FIRST_MS GAP_MS NOTES
// It prints its port. NOTES gets a line for each reply: serial, when the request arrived and when it was read, when the
// first and the last text chunk were written, how late they were on average, and for a short reply when each 
// was written. On SIGTERM it prints its totals as JSON.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { MAX_STREAMS = 1 << 16, MAX_REQUEST = 1 << 19, WRITES_PER_POLL = 16, NOTED_CHUNKS = 16 };

typedef struct {
  int fd, streaming, chunk, head_size, in_size, unsent_size;
  unsigned serial, random;
  double arrived_ms, read_ms, first_ms, due_ms, late_ms, chunk_ms[NOTED_CHUNKS];
  char head[192], *unsent, in[MAX_REQUEST];
} Peer;

// As they stand in JSON. About one in ten holds an escape or is not ASCII.
static const char *WORDS[] = {
  " the", " of", " and", " to", " a", " in", " is", " that", ",", ".", " model", " server", " token", " cache",
  " latency", " memory", " which", " because", "ing", "ed", "s", " 4", "2", " throughput", " with", " for", " each",
  " request", " batch", " GPU", " are", " can", " be", " when", " it", " not", " more", " than", " time", " first",
  " -", ":", " (", ")", " we", " this", " on", " as", " by", " from", " or", " at", " an", " has", " will", " one",
  "\\n\\n", " \\\"", "\\\\", "\\t", " caf\\u00e9", " naïve", "模型", " 🙂",
};
static const char MODELS[] = "{\"object\":\"list\",\"data\":[{\"id\":\"bench/mock\",\"object\":\"model\"}]}";

static Peer *heap[MAX_STREAMS + 1];
static int streams, peak_streams, poller, chunks;
static unsigned serial;
static double first_ms, gap_ms, real_offset_ms;
static FILE *notes;
static volatile sig_atomic_t ending;

static void end(int signal) { ending = signal; }

static void fail(const char *what) {
  perror(what);
  exit(1);
}

static double clock_ms(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void push(Peer *peer) {
  if (streams == MAX_STREAMS) fail("too many streams");
  int at = ++streams;
  for (; at > 1 && heap[at / 2]->due_ms > peer->due_ms; at /= 2) heap[at] = heap[at / 2];
  heap[at] = peer;
  if (streams > peak_streams) peak_streams = streams;
}

static void replace_top(Peer *peer) {
  int at = 1;
  for (int child; (child = at * 2) <= streams; at = child) {
    if (child < streams && heap[child + 1]->due_ms < heap[child]->due_ms) child++;
    if (heap[child]->due_ms >= peer->due_ms) break;
    heap[at] = heap[child];
  }
  heap[at] = peer;
}

static void watch(Peer *peer, int operation, unsigned events) {
  epoll_ctl(poller, operation, peer->fd, &(struct epoll_event){events, {.ptr = peer}});
}

// What a full socket does not take waits in memory, as it would in a real server.
static void put(Peer *peer, const char *bytes, int size) {
  int sent = peer->unsent_size ? 0 : send(peer->fd, bytes, size, MSG_NOSIGNAL);
  if (sent == size || (sent < 0 && errno != EAGAIN)) return;
  if (sent < 0) sent = 0;
  if (!peer->unsent_size) watch(peer, EPOLL_CTL_MOD, EPOLLIN | EPOLLOUT);
  peer->unsent = realloc(peer->unsent, peer->unsent_size + size - sent);
  memcpy(peer->unsent + peer->unsent_size, bytes + sent, size - sent);
  peer->unsent_size += size - sent;
}

static void put_unsent(Peer *peer) {
  int sent = send(peer->fd, peer->unsent, peer->unsent_size, MSG_NOSIGNAL);
  if (sent > 0) memmove(peer->unsent, peer->unsent + sent, peer->unsent_size -= sent);
  if (!peer->unsent_size) watch(peer, EPOLL_CTL_MOD, EPOLLIN);
}

static void put_event(Peer *peer, const char *before, const char *text, const char *after) {
  char out[1024];
  int size = peer->head_size + strlen(before) + strlen(text) + strlen(after) + 2;
  char *at = out + sprintf(out, "%x\r\n", size);
  at = stpcpy(stpcpy(stpcpy(stpcpy(stpcpy(at, peer->head), before), text), after), "\n\n\r\n");
  put(peer, out, at - out);
}

static void put_text(Peer *peer, const char *text) {
  put_event(peer, "{\"index\":0,\"delta\":{\"content\":\"", text, "\"},\"logprobs\":null,\"finish_reason\":null}]}");
}

static void put_string(Peer *peer, const char *text) { put(peer, text, strlen(text)); }

static void begin_reply(Peer *peer) {
  peer->read_ms = clock_ms(CLOCK_MONOTONIC);
  peer->due_ms = peer->read_ms + first_ms;
  peer->random = peer->serial = serial++;
  peer->chunk = peer->late_ms = 0;
  peer->streaming = 1;
  peer->head_size = sprintf(peer->head, "data: {\"id\":\"chatcmpl-%032x\",\"object\":\"chat.completion.chunk\","
    "\"created\":%ld,\"model\":\"bench/mock\",\"choices\":[", peer->serial * 2654435761u, (long)time(NULL));
  put_string(peer, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream; charset=utf-8\r\ntransfer-encoding: chunked\r\n\r\n");
  push(peer);
}

// Returns whether the reply goes on. A time is taken before its write, which may hand the core to the reader.
static int put_chunk(Peer *peer) {
  char text[96];
  if (peer->chunk == 0)
    put_event(peer, "{\"index\":0,\"delta\":{\"role\":\"assistant\",\"content\":\"\"}", "", ",\"logprobs\":null,\"finish_reason\":null}]}");
  double now_ms = clock_ms(CLOCK_MONOTONIC);
  peer->late_ms += now_ms - peer->due_ms;
  peer->due_ms += gap_ms;
  if (chunks <= NOTED_CHUNKS) peer->chunk_ms[peer->chunk] = now_ms;
  if (peer->chunk++ == 0) {
    peer->first_ms = now_ms;
    // The serial in the text is what matches a sample with its line of notes.
    sprintf(text, "#%u:", peer->serial);
    put_text(peer, text);
  } else {
    peer->random = peer->random * 1664525 + 1013904223;
    put_text(peer, WORDS[(peer->random >> 16) % (sizeof WORDS / sizeof *WORDS)]);
  }
  if (peer->chunk < chunks) return 1;
  put_event(peer, "{\"index\":0,\"delta\":{\"content\":\"\"}", "", ",\"logprobs\":null,\"finish_reason\":\"length\",\"stop_reason\":null}]}");
  sprintf(text, "\"prompt_tokens\":128,\"total_tokens\":%d,\"completion_tokens\":%d", 128 + chunks, chunks);
  put_event(peer, "],\"usage\":{", text, "}}");
  put_string(peer, "e\r\ndata: [DONE]\n\n\r\n0\r\n\r\n");
  fprintf(notes, "%u %.4f %.4f %.4f %.4f %.4f", peer->serial, peer->arrived_ms, peer->read_ms, peer->first_ms, now_ms, peer->late_ms / chunks);
  for (int index = 0; chunks <= NOTED_CHUNKS && index < chunks; index++) fprintf(notes, " %.4f", peer->chunk_ms[index]);
  fputc('\n', notes);
  return 0;
}

static void forget_if_done(Peer *peer) {
  if (peer->fd >= 0 || peer->streaming) return;
  free(peer->unsent);
  free(peer);
}

// A request that waits in its socket while this process has no core is already the server's, and its client is right to count that.
static int receive(Peer *peer) {
  union { struct cmsghdr head; char bytes[CMSG_SPACE(sizeof(struct timespec))]; } control;
  struct iovec into = {peer->in + peer->in_size, MAX_REQUEST - 1 - peer->in_size};
  struct msghdr message = {.msg_iov = &into, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
  int size = recvmsg(peer->fd, &message, 0);
  struct timespec *stamp = size > 0 && message.msg_controllen ? (void *)CMSG_DATA(&control.head) : NULL;
  peer->arrived_ms = stamp ? stamp->tv_sec * 1e3 + stamp->tv_nsec / 1e6 - real_offset_ms : clock_ms(CLOCK_MONOTONIC);
  return size;
}

static void read_request(Peer *peer) {
  int size = receive(peer);
  if (size < 0 && errno == EAGAIN) return;
  if (size <= 0 || peer->streaming) {
    close(peer->fd);
    peer->fd = -1;
    forget_if_done(peer);
    return;
  }
  peer->in[peer->in_size += size] = 0;
  char *blank = strstr(peer->in, "\r\n\r\n"), *length = strcasestr(peer->in, "\r\ncontent-length:"), out[256];
  if (!blank || peer->in + peer->in_size < blank + 4 + (length ? atoi(length + 17) : 0)) return;
  peer->in_size = 0;
  if (!strncmp(peer->in, "POST /v1/chat/completions ", 26)) begin_reply(peer);
  else if (!strncmp(peer->in, "GET /v1/models ", 15))
    put(peer, out, sprintf(out, "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %zu\r\n\r\n%s", strlen(MODELS), MODELS));
  else if (!strncmp(peer->in, "GET /health ", 12)) put_string(peer, "HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n");
  else put_string(peer, "HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n");
}

static void accept_all(int listener) {
  for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0;) {
    Peer *peer = calloc(1, sizeof *peer);
    peer->fd = fd;
    watch(peer, EPOLL_CTL_ADD, EPOLLIN);
  }
  if (errno == EMFILE) fail("accept");
}

static int listen_on(int port) {
  int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), on = 1;
  struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  // Accepted sockets inherit these two.
  setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(listener, SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on);
  if (bind(listener, (void *)&address, sizeof address) || listen(listener, MAX_STREAMS)) fail("listen");
  getsockname(listener, (void *)&address, &(socklen_t){sizeof address});
  epoll_ctl(poller, EPOLL_CTL_ADD, listener, &(struct epoll_event){EPOLLIN, {.ptr = NULL}});
  printf("%d\n", ntohs(address.sin_port));
  fflush(stdout);
  return listener;
}

int main(int count, char **args) {
  if (count != 6) return 2;
  chunks = atoi(args[2]), first_ms = atof(args[3]), gap_ms = atof(args[4]);
  if (!(notes = fopen(args[5], "w"))) fail(args[5]);
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
  signal(SIGTERM, end);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  real_offset_ms = clock_ms(CLOCK_REALTIME) - clock_ms(CLOCK_MONOTONIC);
  poller = epoll_create1(0);
  int listener = listen_on(atoi(args[1]));

  while (!ending) {
    // epoll's own timeout has only whole milliseconds.
    double wait_ms = streams ? heap[1]->due_ms - clock_ms(CLOCK_MONOTONIC) : 100;
    struct timespec wait = {0, (wait_ms > 100 ? 100 : wait_ms > 0 ? wait_ms : 0) * 1e6};
    struct epoll_event events[256];
    int ready = ppoll(&(struct pollfd){poller, POLLIN, 0}, 1, &wait, NULL) > 0 ? epoll_wait(poller, events, 256, 0) : 0;
    for (int index = 0; index < ready; index++) {
      Peer *peer = events[index].data.ptr;
      if (!peer) accept_all(listener);
      else if (events[index].events == EPOLLOUT) put_unsent(peer);
      else read_request(peer);
    }
    for (int writes = 0; writes < WRITES_PER_POLL && streams && heap[1]->due_ms <= clock_ms(CLOCK_MONOTONIC); writes++) {
      Peer *peer = heap[1];
      peer->streaming = peer->fd >= 0 && put_chunk(peer);
      replace_top(peer->streaming ? peer : heap[streams--]);
      forget_if_done(peer);
    }
  }
  if (fclose(notes)) fail(args[5]);
  printf("{\"peakStreams\":%d,\"cpuS\":%.4f}\n", peak_streams, clock_ms(CLOCK_PROCESS_CPUTIME_ID) / 1e3);
}
