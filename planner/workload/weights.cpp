#include "planner/workload/weights.h"

#include <cmath>

#include "planner/workload/diffusion.h"
#include "planner/workload/gguf_mix.h"

namespace planner {
namespace {

/// Whether the weights are those of a file that llama-quantize makes.
bool is_gguf_file(const Workload& workload) {
  const ModelArchitecture& model = workload.architecture;
  if (!workload.is_serving() || !model.tensors) return false;
  if (is_gguf_type(workload.precision)) return true;
  // llama-quantize gives MXFP4 only to experts.
  if (workload.precision == Precision::mxfp4 && !model.is_mixture_of_experts()) return false;
  return workload.stack == SoftwareStack::llama_cpp && llama_cpp_can_load(workload.precision);
}

/// Bits for each weight in the parts of a layer.
BodyBits body_bits(const Workload& workload) {
  const ModelArchitecture& model = workload.architecture;
  if (!workload.is_training() && model.shipped_bits && model.shipped_precision == workload.precision)
    return *model.shipped_bits;
  const double bits = workload.weight_bits().body;
  return {bits, bits, bits, bits};
}

/// vLLM pads MXFP4 experts for its kernels. The multiple is an estimate: it gives the 64.4 GiB that gpt-oss-120b loads
/// in.
double padding_of(const Workload& workload, const Tensor& tensor) {
  constexpr double kRowMultiple = 256;
  if (workload.stack != SoftwareStack::vllm || workload.precision != Precision::mxfp4) return 1;
  const auto row = static_cast<double>(tensor.row);
  return std::ceil(row / kRowMultiple) * kRowMultiple / row;
}

LayerBytes layer_bytes(const Workload& workload, const Layer& layer, const std::vector<Tensor>& tensors) {
  const BodyBits bits = body_bits(workload);
  const double mixer_bits = layer.is_recurrent() ? bits.recurrence : bits.attention;
  LayerBytes bytes;
  for (const Tensor& tensor : tensors) {
    if (tensor.routed) {
      bytes.experts += tensor.parameters * padding_of(workload, tensor) * bits.experts / 8;
    } else if (tensor.role == TensorRole::up || tensor.role == TensorRole::down) {
      bytes.dense += tensor.parameters * bits.feed_forward / 8;
    } else {
      bytes.dense += tensor.parameters * mixer_bits / 8;
    }
  }
  return bytes;
}

std::vector<LayerBytes> bytes_of_layers(const Workload& workload) {
  const ModelArchitecture& model = workload.architecture;
  std::vector<LayerBytes> layers;
  layers.reserve(model.layer_list.size());
  if (!model.tensors) {
    const double bytes = workload.weight_bits().body / 8;
    for (const Layer& layer : model.layer_list)
      layers.push_back({layer.dense_parameters * bytes, layer.expert_parameters * bytes});
    return layers;
  }
  std::vector<std::optional<LayerBytes>> kinds(model.tensors->kinds.size());
  for (const size_t kind : model.tensors->kind_of_layer) {
    if (!kinds[kind]) kinds[kind] = layer_bytes(workload, model.layer_list[layers.size()], model.tensors->kinds[kind]);
    layers.push_back(*kinds[kind]);
  }
  return layers;
}

}  // namespace

WeightSizes weight_sizes(const Workload& workload) {
  const ModelArchitecture& model = workload.architecture;
  if (model.file_weights) return *model.file_weights;
  if (is_gguf_file(workload)) return gguf_weight_sizes(model, workload.precision);
  const WeightBits bits = workload.weight_bits();
  // Tied embeddings are stored once, at the output head's precision.
  const double looked_up = model.embedding_parameters - (model.tied ? model.head_parameters : 0);
  return {.layers = bytes_of_layers(workload),
          .embedding = looked_up * bits.embedding / 8,
          .head = model.head_parameters * bits.head / 8};
}

double weight_bytes(const Workload& workload) {
  const ModelArchitecture& model = workload.architecture;
  if (workload.is_diffusion()) return diffusion_weight_bytes(workload);
  if (model.file_weights) return model.file_weights->total();
  if (model.is_convolutional()) return model.parameters * workload.weight_bits().body / 8;
  return weight_sizes(workload).total();
}

}  // namespace planner
