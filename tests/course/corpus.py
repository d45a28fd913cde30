"""Model-written submissions, right in varied ways and wrong in known ways.

Each is (exercise, the body of forward, that of backward, the expected shares of those two).
A share of 0.8 is one broken rule, and 2/3 two right gradients of three.
"""

W, B = "self.weight.value", "self.bias.value"
LINEAR = f"return x @ {W} + {B}, x"
D_B, D_W = "self.bias.grad += d_y.sum(0)", "self.weight.grad += saved.T @ d_y"
D_X = f"return d_y @ {W}.T"
TANH, D_TANH = "y = np.tanh(x); return y, y", "return d_y * (1 - saved**2)"
LOOKUP = "return self.table.value[ids], ids"
BCE = "return np.mean(np.logaddexp(0, logits) - labels * logits), (logits, labels)"
D_BCE = "z, t = saved; return (sigmoid(z) - t) * d_loss / len(z), None"
SOFTMAX = "y = Ragged.of([np.exp(r - np.logaddexp.reduce(r)) for r in x]); return y, y"
D_SOFTMAX = "return Ragged.of([y * (d - y @ d) for y, d in zip(saved, d_y)])"
HINGE = "m = self.margin - positive + negative; return np.maximum(m, 0).mean(), m"
D_HINGE = "g = (saved > 0) * d_loss / len(saved); return -g, g"
PAD = "return Ragged.of([np.pad(r, [(self.left, self.right), (0, 0)]) for r in x]), x"
D_PAD = "return Ragged.of([d[self.left : self.left + n] for d, n in zip(d_y, saved.lengths)])"
POOL = "return np.array([r.max(0) if len(r) else r.sum(0) for r in x]), x"
D_POOL = "return Ragged.of([(r == r.max(0, initial=-9e9)) * d for r, d in zip(saved, d_y)])"
COMPARE = "return np.hstack([a, b, a - b, a * b]), (a, b)"
D_COMPARE = "(a, b), (p, q, r, s) = saved, np.hsplit(d_y, 4); return p + r + s * b, q - r + s * a"
MAXOUT = "r = x.reshape(len(x), -1, self.pieces); return r.max(2), r"
D_MAXOUT = "return ((saved == saved.max(2)[..., None]) * d_y[..., None]).reshape(len(d_y), -1)"
NORM = (
    "s = np.sqrt(x.var(1, keepdims=True) + self.epsilon); z = (x - x.mean(1, keepdims=True)) / s; "
    f"return self.gain.value * z + {B}, (z, s)"
)
D_NORM = (
    f"z, s = saved; {D_B}; self.gain.grad += (d_y * z).sum(0); d = d_y * self.gain.value; "
    "return (d - d.mean(1, keepdims=True) - z * (d * z).mean(1, keepdims=True)) / s"
)
BATCH = f"""m, v, n = self.mean.value, self.variance.value, len(x)
if self.training:
    m, v = x.mean(0), x.var(0)
if self.training and n > 1:
    self.mean.value += self.momentum * (m - self.mean.value)
    self.variance.value += self.momentum * (x.var(0, ddof=1) - self.variance.value)
s = np.sqrt(v + self.epsilon); z = (x - m) / s
return self.gain.value * z + {B}, (z, s)"""
D_BATCH = (
    f"z, s = saved; {D_B}; self.gain.grad += (d_y * z).sum(0); d = d_y * self.gain.value; "
    "return (d - self.training * (d.mean(0) + z * (d * z).mean(0))) / s"
)
GELU = "return x * normal_cdf(x), x"
D_GELU = "return d_y * (normal_cdf(saved) + saved * np.exp(-saved**2 / 2) / np.sqrt(2 * np.pi))"
ENTROPY = (
    "l = logits - np.logaddexp.reduce(logits, 1)[:, None]; return (np.exp(l) * l).sum(1).mean(), l"
)
D_ENTROPY = (
    "p = np.exp(saved); return p * (saved - (p * saved).sum(1)[:, None]) * d_loss / len(saved)"
)
D_HIGHWAY = """x, = saved[:1]; V = self.gate_weight; c = self.gate_bias
h, t = np.tanh(x @ self.weight.value + self.bias.value), sigmoid(x @ V.value + c.value)
d_h, d_t = d_y * t * (1 - h * h), d_y * (h - x) * t * (1 - t)
self.weight.grad += x.T @ d_h; self.bias.grad += d_h.sum(0)
V.grad += x.T @ d_t; c.grad += d_t.sum(0)
return d_y * (1 - t) + d_h @ self.weight.value.T + d_t @ V.value.T"""
CONTRASTIVE = """s = self.scale * questions @ passages.T
e = np.exp(s - s.max(1, keepdims=True)); wrong = e * (1 - right)
total = e + wrong.sum(1, keepdims=True)
return (-np.log(e / total) * right).sum() / right.sum(), (questions, passages, right, e, total)"""
D_CONTRASTIVE = """q, p, right, e, total = saved
d_s = right * (e / total - 1) + (1 - right) * e * (right / total).sum(1, keepdims=True)
d_s = d_s * self.scale * d_loss / right.sum()
return d_s @ p, d_s.T @ q, None"""
LOOPED_CONTRASTIVE = """s = self.scale * questions @ passages.T; d_s = np.zeros_like(s); loss = 0
for i, j in np.argwhere(right):
    wrong = np.flatnonzero(right[i] == 0); top = max(s[i, j], s[i, wrong].max())
    log_total = top + np.log(np.exp(s[i, [j, *wrong]] - top).sum())
    loss += log_total - s[i, j]
    d_s[i, [j, *wrong]] += np.exp(s[i, [j, *wrong]] - log_total); d_s[i, j] -= 1
return loss / right.sum(), (questions, passages, d_s * self.scale / right.sum())"""
D_LOOPED_CONTRASTIVE = "q, p, d_s = saved; return d_loss * d_s @ p, d_loss * d_s.T @ q, None"
SPAN = """p = Ragged.of([np.exp(z) / np.exp(z).sum(0) for z in labels.like(logits)])
losses = [-np.log(own[truth.argmax(0), [0, 1]]).mean() for own, truth in zip(p, labels)]
return np.mean(losses), (p, labels)"""
D_SPAN = "p, t = saved; return (p.values - t.values) * d_loss / (2 * len(t)), None"
CAUSAL = """n, m, root = q.shape[2], k.shape[1], np.sqrt(q.shape[3])
s = np.einsum('ghid,gjd->ghij', q, k) / root
s = np.where(np.tri(n, m, m - n, dtype=bool), s, -np.inf)
w = np.exp(s - s.max(3, keepdims=True)); w /= w.sum(3, keepdims=True)
return w @ v[:, None], (q, k, v, w, root)"""
D_CAUSAL = """q, k, v, w, root = saved; d_w = np.einsum('ghid,gjd->ghij', d_y, v)
d_s = w * (d_w - (w * d_w).sum(3, keepdims=True)) / root
return d_s @ k[:, None], (d_s.swapaxes(2, 3) @ q).sum(1), (w.swapaxes(2, 3) @ d_y).sum(1)"""
ROTARY = """at = x.positions[:, None]; t = at * self.frequency.value; c, s = np.cos(t), np.sin(t)
a, b = np.hsplit(x.values, 2)
return x.like(np.hstack([a * c - b * s, a * s + b * c])), (at, a, b, c, s)"""
D_ROTARY = """at, a, b, c, s = saved; p, q = np.hsplit(d_y.values, 2)
self.frequency.grad += (at * (q * (a * c - b * s) - p * (a * s + b * c))).sum(0)
return d_y.like(np.hstack([p * c + q * s, q * c - p * s]))"""
RMS = """r = np.sqrt((x**2).mean(1, keepdims=True) + self.epsilon)
return self.gain.value * x / r, (x, r)"""
D_RMS = """x, r = saved; self.gain.grad += (d_y * x / r).sum(0); d = d_y * self.gain.value
return d / r - x * (d * x).mean(1, keepdims=True) / r**3"""
LORA = f"w = {W} + self.scale * self.down.value @ self.up.value; return x @ w, (x, w)"
D_LORA = """x, w = saved; d_w = self.scale * x.T @ d_y
self.down.grad += d_w @ self.up.value.T; self.up.grad += self.down.value.T @ d_w
return d_y @ w.T"""
TIED = "return x @ self.table.value.T, x"
D_TIED = "self.table.grad += d_logits.T @ saved; return d_logits @ self.table.value"
LINEARS = f"{D_B}; {D_W}; {D_X}"

RIGHT = {
    "linear": (LINEAR, LINEARS),
    "tanh": (TANH, D_TANH),
    "embedding": (LOOKUP, "if self.table.trainable:\n    np.add.at(self.table.grad, saved, d_y)"),
    "binary_cross_entropy": (BCE, D_BCE),
    "softmax": (SOFTMAX, D_SOFTMAX),
    "hinge": (HINGE, D_HINGE),
    "zero_pad": (PAD, D_PAD),
    "max_pool": (POOL, D_POOL),
    "compare": (COMPARE, D_COMPARE),
    "maxout": (MAXOUT, D_MAXOUT),
    "layer_norm": (NORM, D_NORM),
    "batch_norm": (BATCH, D_BATCH),
    "gelu": (GELU, D_GELU),
    "negative_entropy": (ENTROPY, D_ENTROPY),
    "contrastive_loss": (CONTRASTIVE, D_CONTRASTIVE),
    "span_loss": (SPAN, D_SPAN),
    "causal_attention": (CAUSAL, D_CAUSAL),
    "rotary": (ROTARY, D_ROTARY),
    "rms_norm": (RMS, D_RMS),
    "lora": (LORA, D_LORA),
    "tied_embedding": (TIED, D_TIED),
}
CHANGES = [  # to those: (exercise, old, new, the share of forward, that of backward)
    ("linear", f"x @ {W}", f"np.einsum('ri,ij->rj', x, {W})", 1, 1),
    ("linear", f"x @ {W}", f"np.array([row @ {W} for row in x])", 1, 1),
    ("linear", "saved.T @ d_y", "sum(map(np.outer, saved, d_y))", 1, 1),
    ("linear", "self.bias.grad += ", "self.bias.grad = self.bias.grad + ", 1, 1),
    ("linear", "d_y.sum(0)", "np.ones(len(d_y)) @ d_y", 1, 1),
    ("linear", "d_y.sum(0)", "d_y.mean(0)", 1, 2 / 3),
    ("linear", "saved.T @ d_y", "-saved.T @ d_y", 1, 2 / 3),
    ("linear", D_X, "return d_y.sum()", 1, 2 / 3),
    ("linear", f"{D_B}; {D_W}", "pass", 1, 1 / 3),
    ("linear", "grad +=", "grad =", 1, 0.8),
    ("linear", f" + {B}", "", 0, 1),
    ("linear", f"x @ {W}", f"x * {W}.T", 0, 0),
    ("linear", LINEAR, f"assert len(x) < 9; {LINEAR}", 0.8, 1),
    ("linear", "saved.T @ d_y", "np.squeeze(saved).T @ d_y", 1, 0.8),
    ("tanh", "np.tanh(x)", "np.sinh(x) / np.cosh(x)", 1, 1),
    ("tanh", "np.tanh(x)", "2 / (1 + np.exp(-2 * x)) - 1", 1, 1),
    ("tanh", "np.tanh(x)", "np.vectorize(np.tanh)(x)", 1, 1),
    ("tanh", "(1 - saved**2)", "(1 - saved) * (1 + saved)", 1, 1),
    ("tanh", "saved**2", "np.array([self.forward(np.arctanh(r))[0] for r in saved]) ** 2", 1, 1),
    ("tanh", "saved**2", "saved", 1, 0),
    ("tanh", "d_y * ", "", 1, 0),
    ("tanh", "return y, y", "return y, x", 1, 0),
    ("tanh", "return y, y", "return y", 0, 0),
    ("tanh", "np.tanh(x)", "np.tanh(x, out=x)", 0.8, 1),
    ("tanh", D_TANH, "d_y *= 1 - saved**2; return d_y", 1, 0.8),
    ("tanh", "np.tanh(x)", "np.tanh(x).astype(np.float32)", 0, 0),
    ("tanh", "np.tanh(x)", "np.tanh(x).round(3)", 0, 0),
    ("embedding", "self.table.value[ids]", "self.table.value.take(ids, axis=0)", 1, 1),
    ("embedding", "np.add.at(self.table.grad, ", "self.table.add_rows(", 1, 1),
    ("embedding", "np.add.at(self.table.grad, saved, d_y)", "self.table.grad[saved] += d_y", 1, 0),
    ("embedding", "if self.table.trainable", "if True", 1, 1),
    (
        "binary_cross_entropy",
        "np.logaddexp(0, logits)",
        "(logits + np.logaddexp(0, -logits))",
        1,
        1,
    ),
    ("binary_cross_entropy", "sigmoid(z)", "np.exp(-np.logaddexp(0, -z))", 1, 1),
    ("binary_cross_entropy", "np.logaddexp(0, logits)", "np.log(1 + np.exp(logits))", 0.8, 1),
    ("binary_cross_entropy", "labels * logits", "(labels == 1) * logits", 0.8, 1),
    ("binary_cross_entropy", " * d_loss", "", 1, 0),
    ("binary_cross_entropy", " / len(z)", "", 1, 0),
    ("binary_cross_entropy", "np.mean", "np.sum", 0, 1),
    ("softmax", "y * (d - y @ d)", "(np.diag(y) - np.outer(y, y)) @ d", 1, 1),
    ("softmax", "y @ d", "np.einsum('i,i', y, d)", 1, 1),
    ("softmax", "r - np.logaddexp.reduce(r))", "r) / np.exp(r).sum()", 0.8, 1),
    ("softmax", "r - np.logaddexp.reduce(r))", "r - r.max()) / np.exp(r - r.max()).sum()", 0.8, 1),
    ("softmax", "y * (d - y @ d)", "d * y * (1 - y)", 1, 0),
    ("softmax", "y * (d - y @ d)", "0 * d", 1, 0),
    ("hinge", "np.maximum(m, 0).mean()", "m[m > 0].sum() / len(m)", 1, 1),
    ("hinge", "(saved > 0)", "np.heaviside(saved, 0)", 1, 1),
    ("hinge", "self.margin", "1", 0.8, 1),
    ("hinge", "-g, g", "g, g", 1, 0.5),
    ("hinge", "-g, g", "g, -g", 1, 0),
    ("hinge", "(saved > 0)", "np.ones_like(saved)", 1, 0),
    ("zero_pad", "self.left + n", "len(d) - self.right", 1, 1),
    ("zero_pad", "self.left : self.left + n", ":n", 1, 0),
    ("zero_pad", "(self.left, self.right)", "(self.right, self.left)", 0, 1),
    ("zero_pad", "for r in x]", "if len(r) else r for r in x]", 0.8, 1),
    ("max_pool", "r.max(0) if", "np.sort(r, 0)[-1] if", 1, 1),
    ("max_pool", " if len(r) else r.sum(0)", "", 0.8, 1),
    ("max_pool", "r.max(0) if", "r.max(0, initial=0) if", 0, 1),
    ("max_pool", ", initial=-9e9", "", 1, 0.8),
    ("max_pool", "(r == r.max(0, initial=-9e9))", "np.ones_like(r)", 1, 0),
    ("compare", "np.hstack([a, b, a - b, a * b])", "np.c_[a, b, a - b, b * a]", 1, 1),
    ("compare", "q - r", "q + r", 1, 0.5),
    ("compare", "s * b, q - r + s * a", "s * a, q - r + s * b", 1, 0),
    ("compare", "a - b, a * b]", "a * b, a - b]", 0, 1),
    ("maxout", "r.max(2)", "np.sort(r)[..., -1]", 1, 1),
    ("maxout", "self.pieces", "2", 0.8, 1),
    ("maxout", "saved.max(2)", "saved.min(2)", 1, 0),
    ("layer_norm", "x.var(1, keepdims=True)", "x.std(1)[:, None] ** 2", 1, 1),
    ("layer_norm", "self.epsilon", "1e-5", 0.8, 1),
    ("layer_norm", " - d.mean(1, keepdims=True)", "", 1, 2 / 3),
    ("layer_norm", "(d_y * z).sum(0)", "d_y.sum(0)", 1, 2 / 3),
    ("layer_norm", "grad +=", "grad =", 1, 0.8),
    ("batch_norm", "x.var(0, ddof=1)", "v * n / (n - 1)", 1, 1),
    ("batch_norm", "self.momentum", "0.1", 0.8, 1),
    ("batch_norm", "self.epsilon", "1e-5", 0.8, 1),
    ("batch_norm", " and n > 1", "", 0.8, 1),
    ("batch_norm", "self.training * ", "", 1, 0.8),
    ("batch_norm", "d.mean(0) + ", "", 1, 2 / 3),
    ("gelu", "x * normal_cdf(x)", "x - x * normal_cdf(-x)", 1, 1),
    ("gelu", "x * normal_cdf(x)", "x / (1 + np.exp(-1.702 * x))", 0, 1),
    ("gelu", "saved * np.exp", "0 * np.exp", 1, 0),
    ("negative_entropy", "(np.exp(l) * l).sum(1).mean()", "np.vdot(np.exp(l), l) / len(l)", 1, 1),
    ("negative_entropy", "np.logaddexp.reduce(logits, 1)", "np.log(np.exp(logits).sum(1))", 0.8, 1),
    ("negative_entropy", "(p * saved).sum(1)[:, None]", "-1", 1, 0),
    ("negative_entropy", "(np.exp(l) * l).sum(1).mean()", "-(np.exp(l) * l).sum(1).mean()", 0, 1),
    ("contrastive_loss", "s - s.max(1, keepdims=True)", "s", 0.8, 1),
    ("contrastive_loss", "wrong.sum(1, keepdims=True)", "e.sum(1, keepdims=True) - e", 0, 0),
    ("contrastive_loss", ".sum() / right.sum(), ", ".sum() / len(right), ", 0, 1),
    ("contrastive_loss", "s = self.scale * ", "s = ", 0, 0),
    ("contrastive_loss", "d_s * self.scale", "d_s", 1, 0),
    ("contrastive_loss", "d_s.T @ q", "0 * p", 1, 0.5),
    ("span_loss", "np.exp(z).sum(0)", "np.exp(z).sum(1, keepdims=True)", 0, 0),
    ("span_loss", "np.exp(z).sum(0)", "np.exp(logits).sum(0)", 0, 0),
    ("span_loss", "[0, 1]]).mean()", "[0, 1]]).sum()", 0, 1),
    ("span_loss", "2 * len(t)", "len(t)", 1, 0),
    ("span_loss", "2 * len(t)", "t.values.size", 1, 0),
    ("causal_attention", "-np.inf", "-1e9", 1, 1),
    ("causal_attention", "m - n, dtype", "0, dtype", 0, 0),
    ("causal_attention", "m - n, dtype", "m - n + 1, dtype", 0, 0),
    ("causal_attention", "-np.inf", "0", 0, 0),
    ("causal_attention", "np.sqrt(q.shape[3])", "1", 0, 0),
    ("causal_attention", "s - s.max(3, keepdims=True)", "s", 0.8, 1),
    ("causal_attention", "s = np.where(", "assert n > 1; s = np.where(", 0.8, 1),
    ("causal_attention", "@ d_y).sum(1)", "@ d_y).mean(1)", 1, 2 / 3),
    ("rotary", "x.positions", "np.concatenate([np.arange(n) for n in x.lengths])", 0.8, 1),
    ("rotary", "x.positions", "np.arange(len(x.values))", 0, 0),
    ("rotary", "p * c + q * s, q * c - p * s", "p * c - q * s, q * c + p * s", 1, 0.5),
    ("rotary", "(at * (q", "((q", 1, 0.5),
    ("rms_norm", "(x**2).mean(", "(x**2).sum(", 0, 0),
    ("rms_norm", "self.epsilon", "1e-6", 0.8, 1),
    ("rms_norm", " - x * (d * x).mean(1, keepdims=True) / r**3", "", 1, 0.5),
    ("lora", "return d_y", "self.weight.grad += x.T @ d_y; return d_y", 1, 1),
    ("lora", "d_y @ w.T", f"d_y @ {W}.T", 1, 2 / 3),
    ("lora", "d_y @ w.T", f"d_y @ (w - {W}).T", 1, 2 / 3),
    ("lora", "self.scale * x.T", "x.T", 1, 1 / 3),
    ("lora", f"w = {W} + ", f"w = {W}; w += ", 0.6, 1),
    ("tied_embedding", "grad +=", "grad =", 1, 0.8),
]

CORPUS = [(name, *passes, (1, 1)) for name, passes in RIGHT.items()]
for name, old, new, *shares in CHANGES:
    assert old in "".join(RIGHT[name]), old
    CORPUS.append((name, *(text.replace(old, new) for text in RIGHT[name]), tuple(shares)))
CORPUS += [
    ("tanh", "self.y = np.tanh(x); return self.y, None", "return d_y * (1 - self.y**2)", (1, 0.8)),
    ("tanh", "return np.tanh(x), x", "return d_y * (1 - self.forward(saved)[0] ** 2)", (1, 1)),
    ("contrastive_loss", LOOPED_CONTRASTIVE, D_LOOPED_CONTRASTIVE, (1, 1)),
    ("highway", None, D_HIGHWAY, (1,)),
    ("highway", None, D_HIGHWAY.replace("c.grad += ", "c.grad -= "), (0.8,)),
    ("highway", None, D_HIGHWAY.replace("(h - x)", "h"), (0.4,)),
]
