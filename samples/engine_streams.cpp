// Detects objects in several videos at once with one engine, and writes them side by side:
// engine_streams MODEL SIDE RESULT.avi VIDEO...
#include <iostream>
#include <list>

#include <opencv2/videoio.hpp>

#include "detector.hpp"

namespace {

/// One video. Its results come to pinned memory, so `start` does not wait for them.
class Camera {
public:
    Camera(const dc::Engine& engine, const std::string& path) : video_(path), context_(engine) {
        if (!video_.isOpened()) throw std::runtime_error("can't read a video from " + path);
    }

    /// False at the video's end.
    bool start() {
        if (!video_.read(frame_)) return false;
        context_.enqueue({{"", {dc::frameOf(frame_)}}, {"boxes", boxes_.span()}, {"counts", count_.span()}}, stream_);
        return true;
    }

    const cv::Mat& finish() {
        stream_.synchronize();
        draw(frame_, boxes_.span().first(count_.span()[0]));
        return frame_;
    }

private:
    cv::VideoCapture video_;
    cv::Mat frame_;
    dc::csl::PinnedBuffer<dc::Box> boxes_{kMaxBoxes};
    dc::csl::PinnedBuffer<std::int32_t> count_{1};
    dc::csl::Stream stream_;
    dc::Context context_;  // last, so that its work ends before the buffers go
};

}  // namespace

int main(int argc, char** argv) try {
    if (argc < 5) throw std::runtime_error("usage: engine_streams MODEL SIDE RESULT.avi VIDEO...");
    const dc::Engine engine = buildDetector(argv[1], std::stoi(argv[2]));
    std::list<Camera> cameras;
    for (int i = 4; i < argc; ++i) cameras.emplace_back(engine, argv[i]);

    const cv::Size tile(480, 360);
    const cv::Mat mosaic(tile.height, tile.width * (argc - 4), CV_8UC3);
    cv::VideoWriter writer(argv[3], cv::VideoWriter::fourcc('M', 'J', 'P', 'G'), 25, mosaic.size());
    if (!writer.isOpened()) throw std::runtime_error(cv::format("can't write %s", argv[3]));
    int frames = 0;
    for (; std::ranges::all_of(cameras, &Camera::start); ++frames) {
        for (int left = 0; Camera& camera : cameras) {
            cv::resize(camera.finish(), mosaic(cv::Rect({left, 0}, tile)), tile);
            left += tile.width;
        }
        writer.write(mosaic);
    }
    std::cout << frames << " frames of each video\n";
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
