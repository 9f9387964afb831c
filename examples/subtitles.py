"""Makes subtitles from a recording and its transcript, with a wav2vec 2.0 model.

pip install trainyard transformers torch soundfile scipy
python subtitles.py talk.wav talk.txt talk.srt
"""

import argparse
from pathlib import Path

import soundfile
import torch
from scipy.signal import resample_poly
from transformers import AutoModelForCTC, AutoProcessor

from trainyard.ctc import Decoder

# The model hears 20 s at a time, with 2 s more on each side, in frames of 20 ms.
CHUNK, CONTEXT = 1000, 100

parser = argparse.ArgumentParser(description="Makes subtitles from a recording and its transcript.")
parser.add_argument("audio", help="a WAV or FLAC file")
parser.add_argument("transcript", type=Path, help="plain text, a subtitle or a paragraph a line")
parser.add_argument("out", help="a name that ends in .srt, .vtt, .TextGrid, .json or .ctm")
parser.add_argument("--model", default="facebook/wav2vec2-base-960h", help="a hub name or a folder")
args = parser.parse_args()

text = args.transcript.read_text("utf-8-sig")
processor = AutoProcessor.from_pretrained(args.model)
model = AutoModelForCTC.from_pretrained(args.model).eval()
rate, step = processor.feature_extractor.sampling_rate, model.config.inputs_to_logits_ratio
channels, file_rate = soundfile.read(args.audio, dtype="float32", always_2d=True)
audio = resample_poly(channels.mean(axis=1), rate, file_rate)

chunks = []
for frame in range(0, len(audio) // step, CHUNK):
    first = max(frame - CONTEXT, 0)
    samples = audio[first * step : (frame + CHUNK + CONTEXT) * step]
    with torch.inference_mode():
        logits = model(**processor(samples, sampling_rate=rate, return_tensors="pt")).logits[0]
    chunks.append(logits[frame - first :][:CHUNK])

tokenizer = processor.tokenizer
decoder = Decoder(tokenizer.get_vocab(), blank=tokenizer.pad_token_id, frame_seconds=step / rate)
found = decoder.align(torch.cat(chunks), text)
found.save(args.out)
print(f"{len(found)} words timed, {len(found.unspoken)} not heard")
for start, end in found.gaps:
    print(f"speech without text from {start:.1f} to {end:.1f} s")
