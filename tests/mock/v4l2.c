// A V4L2 camera in user space, for LD_PRELOAD. It hides the machine's own cameras, and offers what
// a laptop does: /dev/video0 is a metadata node, video1 an infrared sensor and video2 the camera.
//
// V4L2_MOCK names a folder that holds:
//   dev/                the entries that /dev appears to have
//   mode                "FOURCC WIDTH HEIGHT STRIDE BYTES COLORSPACE QUANTIZATION"
//   frame0, frame1...   the frames, which it cycles through at 30 fps
//   fault               optional, and read on every call: see `has_fault`'s callers
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <linux/poll.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

enum node { NOT_OURS, METADATA, INFRARED, CAMERA };
enum { MAX_FD = 1024, BUFFERS = 4, BUFFER_SPACING = 8 << 20, FRAME_US = 33333, AGE_US = 20000 };

static enum node nodes[MAX_FD];
static int streaming_fd = -1;
static unsigned sequence;
static bool is_queued[BUFFERS], is_stalled;
// As another program might have left them.
static struct v4l2_pix_format format = {.width = 64, .height = 64, .pixelformat = V4L2_PIX_FMT_H264};
static struct v4l2_fract interval = {1001, 30000};

static int fail(int error) {
    errno = error;
    return -1;
}

static const char *in_folder(char path[PATH_MAX], const char *name) {
    snprintf(path, PATH_MAX, "%s/%s", getenv("V4L2_MOCK"), name);
    return path;
}

// Returns the bytes read, or -1 if there is no such file.
static long read_file(const char *name, void *bytes, size_t most) {
    char path[PATH_MAX];
    FILE *file = fopen(in_folder(path, name), "rb");
    if (!file) return -1;
    long length = fread(bytes, 1, most, file);
    fclose(file);
    return length;
}

static bool has_fault(const char *name) {
    char fault[32] = "";
    read_file("fault", fault, sizeof fault - 1);
    return strcmp(fault, name) == 0;
}

static struct v4l2_pix_format good_mode(void) {
    char text[128] = "";
    struct v4l2_pix_format mode = {.field = V4L2_FIELD_NONE};
    read_file("mode", text, sizeof text - 1);
    memcpy(&mode.pixelformat, text, 4);
    sscanf(text + 4, "%u %u %u %u %u %u", &mode.width, &mode.height, &mode.bytesperline,
           &mode.sizeimage, &mode.colorspace, &mode.quantization);
    return mode;
}

// Beside the good size it lists one too large, one too small, and 720p, which it then refuses.
static int list_size(struct v4l2_frmsizeenum *size) {
    struct v4l2_pix_format good = good_mode();
    struct v4l2_frmsize_discrete sizes[] = {{1920, 1080}, {1280, 720}, {good.width, good.height}, {32, 24}};
    if (size->pixel_format != good.pixelformat || size->index >= 4) return fail(EINVAL);
    size->type = V4L2_FRMSIZE_TYPE_DISCRETE;
    size->discrete = sizes[size->index];
    return 0;
}

static int set_format(struct v4l2_pix_format *wanted) {
    if (has_fault("hung-opening")) fputs("mock: hung\n", stderr);
    while (has_fault("hung-opening")) usleep(FRAME_US);
    if (has_fault("busy") || streaming_fd >= 0) return fail(EBUSY);
    format = good_mode();
    if (wanted->width == 1920 || wanted->width == 32) {
        format.width = wanted->width;
        format.height = wanted->height;
    }
    *wanted = format;
    return 0;
}

static int dequeue(int fd, struct v4l2_buffer *buffer) {
    do usleep(FRAME_US);
    while (has_fault("hung"));

    static unsigned turn;
    buffer->index = turn++ % BUFFERS;
    if (!is_queued[buffer->index]) return fail(EINVAL);
    is_queued[buffer->index] = false;

    char name[32], *bytes = calloc(1, format.sizeimage);
    snprintf(name, sizeof name, "frame%u", sequence);
    long length = read_file(name, bytes, format.sizeimage);
    if (length < 0) sequence = 0, length = read_file("frame0", bytes, format.sizeimage);
    buffer->flags = sequence++ > 0 && has_fault("flagged") ? V4L2_BUF_FLAG_ERROR : 0;
    buffer->bytesused = length;
    long written = pwrite(fd, bytes, format.sizeimage, buffer->index * BUFFER_SPACING);
    free(bytes);

    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long exposed = now.tv_sec * 1000000LL + now.tv_nsec / 1000 - AGE_US;
    buffer->timestamp = (struct timeval){exposed / 1000000, exposed % 1000000};
    return written < 0 ? -1 : 0;
}

static int control(int fd, unsigned request, void *argument) {
    if (has_fault("unplugged")) return fail(ENODEV);
    switch (request) {
    case VIDIOC_QUERYCAP: {
        struct v4l2_capability *caps = argument;
        // The kernel cuts a long name at 31 bytes.
        strncpy((char *)caps->card, has_fault("long-name") ? "内蔵カメラ: 内蔵カメラ" : "Mock Camera", 31);
        caps->capabilities = caps->device_caps =
            V4L2_CAP_STREAMING | (nodes[fd] == METADATA ? V4L2_CAP_META_CAPTURE : V4L2_CAP_VIDEO_CAPTURE);
        return 0;
    }
    case VIDIOC_ENUM_FMT: {
        struct v4l2_fmtdesc *listed = argument;
        if (listed->index > 0 || nodes[fd] == METADATA) return fail(EINVAL);
        listed->pixelformat = nodes[fd] == INFRARED ? V4L2_PIX_FMT_GREY : good_mode().pixelformat;
        return 0;
    }
    case VIDIOC_ENUM_FRAMESIZES:
        return list_size(argument);
    case VIDIOC_ENUM_FRAMEINTERVALS: {
        struct v4l2_frmivalenum *listed = argument;
        if (has_fault("unlisted-rate")) return fail(ENOTTY);
        if (listed->index > (has_fault("ntsc-only") ? 0 : 1)) return fail(EINVAL);
        listed->type = V4L2_FRMIVAL_TYPE_DISCRETE;
        listed->discrete = listed->index ? (struct v4l2_fract){1, 30} : (struct v4l2_fract){1001, 30000};
        return 0;
    }
    case VIDIOC_S_FMT:
        return set_format(&((struct v4l2_format *)argument)->fmt.pix);
    case VIDIOC_G_FMT:
        ((struct v4l2_format *)argument)->fmt.pix = format;
        return 0;
    case VIDIOC_S_PARM:
        if (has_fault("unlisted-rate")) return fail(ENOTTY);
        if (!has_fault("ntsc-only")) interval = ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe;
        return 0;
    case VIDIOC_G_PARM:
        ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe = interval;
        return 0;
    case VIDIOC_REQBUFS:
        memset(is_queued, 0, sizeof is_queued);
        is_stalled = false;
        streaming_fd = ((struct v4l2_requestbuffers *)argument)->count ? fd : -1;
        return 0;
    case VIDIOC_QUERYBUF: {
        struct v4l2_buffer *buffer = argument;
        buffer->length = format.sizeimage;
        buffer->m.offset = buffer->index * BUFFER_SPACING;
        return 0;
    }
    case VIDIOC_DQBUF:
        return dequeue(fd, argument);
    case VIDIOC_QBUF: {
        unsigned index = ((struct v4l2_buffer *)argument)->index;
        if (index >= BUFFERS || is_queued[index]) return fail(EINVAL);
        is_queued[index] = true;
        return 0;
    }
    case VIDIOC_STREAMON:
        return has_fault("slow-usb") && format.width == 1920 ? fail(ENOSPC) : 0;
    case VIDIOC_STREAMOFF:
        return 0;
    default:
        return fail(ENOTTY);
    }
}

static bool is_ours(int fd) { return fd >= 0 && fd < MAX_FD && nodes[fd] != NOT_OURS; }

DIR *opendir(const char *name) {
    char path[PATH_MAX];
    return REAL(opendir)(strcmp(name, "/dev") == 0 ? in_folder(path, "dev") : name);
}

int open(const char *path, int flags, ...) {
    unsigned number;
    if (sscanf(path, "/dev/video%u", &number) != 1) {
        va_list rest;
        va_start(rest, flags);
        int permissions = va_arg(rest, int);
        va_end(rest);
        return REAL(open)(path, flags, permissions);
    }
    // Plugged in again while its old node was still open, a camera gets the next number.
    if (has_fault("renumbered") && number >= 2) number = number == 3 ? 2 : 3;
    if (number > 2 || has_fault("unplugged")) return fail(ENOENT);
    if (has_fault("denied")) return fail(EACCES);
    // Mapping and polling then work with no help.
    int fd = memfd_create("video", MFD_CLOEXEC);
    if (fd < 0 || fd >= MAX_FD || ftruncate(fd, BUFFERS * BUFFER_SPACING) < 0) return fail(EMFILE);
    nodes[fd] = METADATA + number;
    return fd;
}

int close(int fd) {
    if (is_ours(fd)) nodes[fd] = NOT_OURS;
    if (fd == streaming_fd) streaming_fd = -1;
    return REAL(close)(fd);
}

// A stall happens once, and lasts until the stream is set up again.
int poll(struct pollfd *fds, unsigned long count, int timeout) {
    if (count != 1 || !is_ours(fds->fd)) return REAL(poll)(fds, count, timeout);
    char path[PATH_MAX];
    if (has_fault("stall")) is_stalled = unlink(in_folder(path, "fault")) == 0;
    return REAL(poll)(fds, is_stalled ? 0 : 1, timeout);
}

// The v4l crate makes its ioctls through `syscall`.
long syscall(long number, ...) {
    static __typeof__(&syscall) real;
    long a[6];
    va_list rest;
    va_start(rest, number);
    for (int i = 0; i < 6; i++) a[i] = va_arg(rest, long);
    va_end(rest);
    if (number == SYS_ioctl && is_ours(a[0])) return control(a[0], a[1], (void *)a[2]);
    if (!real) real = REAL(syscall);
    return real(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
