// The tensor descriptor on LibTorch. Single operators are included because <torch/torch.h> compiles far more slowly.
#include "aug_torch.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <atomic>
#include <new>
#include <string_view>

struct aug_torch_tensor {
    at::Tensor value;
};

namespace {

enum Code : int32_t { UNEXPECTED = 1, REFUSED_BY_TORCH = 2, OUT_OF_MEMORY = 3 };

std::atomic<int64_t> live_tensors, live_buffers;

int32_t fail(aug_native_error_v1 *error, Code code, std::string_view message) noexcept {
    size_t length = std::min(message.size(), sizeof error->message);
    // August discards a message that is cut inside a character.
    while (length > 0 && length < message.size() && (message[length] & 0xC0) == 0x80) length--;
    std::copy_n(message.data(), length, error->message);
    error->message_length = static_cast<uint32_t>(length);
    return error->code = code;
}

// No exception may cross into August. Each body sets its outputs last, so a failure leaves them clear.
template <typename Body> int32_t guarded(aug_native_error_v1 *error, Body body) noexcept {
    try {
        body();
        return 0;
    } catch (const c10::Error &refusal) {
        return fail(error, REFUSED_BY_TORCH, refusal.what_without_backtrace());
    } catch (const std::bad_alloc &) {
        return fail(error, OUT_OF_MEMORY, "there is not enough memory");
    } catch (const std::exception &other) {
        return fail(error, UNEXPECTED, other.what());
    } catch (...) {
        return fail(error, UNEXPECTED, "LibTorch threw something that is not an exception");
    }
}

aug_torch_tensor *hand_over(at::Tensor value) {
    auto *tensor = new aug_torch_tensor{std::move(value)};
    live_tensors++;
    return tensor;
}

} // namespace

int32_t aug_torch_tensor_from_f64_v1(const double *values, uint64_t count, aug_torch_tensor **out,
                                     aug_native_error_v1 *error) noexcept {
    return guarded(error, [&] {
        // The input is lent for this call only, so it is copied rather than wrapped with from_blob.
        at::Tensor value = at::empty({static_cast<int64_t>(count)}, at::kDouble);
        std::copy_n(values, count, value.mutable_data_ptr<double>());
        *out = hand_over(std::move(value));
    });
}

int32_t aug_torch_tensor_add_v1(const aug_torch_tensor *left, const aug_torch_tensor *right, aug_torch_tensor **out,
                                aug_native_error_v1 *error) noexcept {
    return guarded(error, [&] { *out = hand_over(left->value.add(right->value)); });
}

int32_t aug_torch_tensor_mul_v1(const aug_torch_tensor *left, const aug_torch_tensor *right, aug_torch_tensor **out,
                                aug_native_error_v1 *error) noexcept {
    return guarded(error, [&] { *out = hand_over(left->value.mul(right->value)); });
}

int32_t aug_torch_tensor_sum_v1(const aug_torch_tensor *tensor, double *out, aug_native_error_v1 *error) noexcept {
    return guarded(error, [&] { *out = tensor->value.sum().item<double>(); });
}

int32_t aug_torch_tensor_values_v1(const aug_torch_tensor *tensor, double **out, uint64_t *count,
                                   aug_native_error_v1 *error) noexcept {
    return guarded(error, [&] {
        const at::Tensor packed = tensor->value.contiguous();
        const double *items = packed.const_data_ptr<double>();
        const auto length = static_cast<uint64_t>(packed.numel());
        auto *values = new double[length];
        std::copy_n(items, length, values);
        live_buffers++;
        *out = values;
        *count = length;
    });
}

void aug_torch_tensor_release_v1(aug_torch_tensor *tensor) noexcept {
    if (tensor) live_tensors--;
    delete tensor;
}

void aug_torch_values_release_v1(double *values) noexcept {
    if (values) live_buffers--;
    delete[] values;
}

int64_t aug_probe_live_tensors_v1() noexcept { return live_tensors; }
int64_t aug_probe_live_buffers_v1() noexcept { return live_buffers; }
