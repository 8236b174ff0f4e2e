#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <utility>
#include <vector>

namespace cv::dnn_cuda {

/// A short list of entries that drops the one unused for longest. Entries stay where they are until dropped.
template <class Entry>
class LruCache {
public:
    explicit LruCache(std::size_t capacity) : capacity_(capacity) {}

    template <class Predicate>
    [[nodiscard]] Entry* find(const Predicate& matches) {
        const auto found = std::ranges::find_if(entries_, matches);
        if (found == entries_.end()) return nullptr;
        entries_.splice(entries_.begin(), entries_, found);
        return &entries_.front();
    }

    /// Copies, the last used first. They don't count as used.
    template <class Predicate>
    [[nodiscard]] std::vector<Entry> findAll(const Predicate& matches) const {
        std::vector<Entry> found;
        std::ranges::copy_if(entries_, std::back_inserter(found), matches);
        return found;
    }

    void widenTo(std::size_t capacity) { capacity_ = std::max(capacity_, capacity); }

    Entry& insert(Entry entry) {
        if (entries_.size() == capacity_) entries_.pop_back();
        return entries_.emplace_front(std::move(entry));
    }

private:
    std::size_t capacity_;
    std::list<Entry> entries_;
};

}  // namespace cv::dnn_cuda
