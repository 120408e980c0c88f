"""Write one matrix as the field's programs do."""

import edfio
import h5py
import numpy as np
import openpyxl
import scipy.io
import soundfile
import wfdb


def counts(rows=200, channels=3, seed=0):
    """Whole numbers that every format holds exactly."""
    return np.random.default_rng(seed).integers(-30_000, 30_000, (rows, channels)).astype(float)


def write_text(path, text):
    path.write_bytes(text.encode())
    return path


def write_rows(path, rows, header=None):
    lines = [",".join(map(str, row)) for row in rows]
    return write_text(path, "\n".join(([header] if header else []) + lines) + "\n")


def write_csv(path, matrix, rate):
    return write_rows(path, np.column_stack([np.arange(len(matrix)) / rate, matrix]).tolist())


def write_sheets(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def write_xlsx(path, matrix, rate):
    return write_sheets(path, {"Data": [["Sampling rate", rate], [], *matrix.tolist()]})


def write_mat(path, matrix, rate):
    scipy.io.savemat(path, {"study": {"ecg": {"data": matrix.T, "fs": rate}}}, do_compression=True)
    return path


def write_mat73(path, matrix, rate):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in (("study/ecg/data", matrix.T), ("study/ecg/fs", [[float(rate)]])):
            file.create_dataset(name, data=value).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return path


def write_npz(path, matrix, rate):
    with path.open("wb") as file:
        np.savez_compressed(file, X=matrix, fs=rate)
    return path


def edf_signal(values, rate, label="", kind=edfio.EdfSignal):
    span = (-32768, 32767)
    return kind(np.asarray(values), rate, label=label, physical_range=span, digital_range=span)


def write_edf(path, matrix, rate, labels=None):
    labels = labels or [""] * matrix.shape[1]
    signals = [edf_signal(column, rate, label) for column, label in zip(matrix.T, labels, strict=True)]
    edfio.Edf(signals, annotations=()).write(path)
    return path


def write_bdf(path, matrix, rate):
    edfio.Bdf([edf_signal(column, rate, kind=edfio.BdfSignal) for column in matrix.T]).write(path)
    return path


def write_wfdb(path, matrix, rate):
    samples = matrix.astype("<i2")
    path.with_suffix(".dat").write_bytes(samples.tobytes())
    lines = [f"{path.stem} {matrix.shape[1]} {rate} {len(matrix)}"]
    for number, column in enumerate(samples.T, start=1):
        lines.append(f"{path.stem}.dat 16 1/uV 16 0 {column[0]} {column.sum(dtype=np.int16)} 0 ch{number}")
    return write_text(path.with_suffix(".hea"), "\n".join(lines) + "\n")


def write_beats(path, samples, symbols=None):
    symbols = list(symbols or "N" * len(samples))
    notes = wfdb.Annotation("beats", "atr", np.array(samples), symbol=symbols)
    wfdb.write_annotations(path.with_name("beats.atr"), notes, write_fs=False)
    return path.with_name("beats.atr").replace(path)


def write_wav(path, matrix, rate):
    soundfile.write(path, matrix, rate, subtype="FLOAT", format="WAV")
    return path


WRITERS = {
    "csv": write_csv,
    "xlsx": write_xlsx,
    "mat": write_mat,
    "mat73": write_mat73,
    "npz": write_npz,
    "edf": write_edf,
    "bdf": write_bdf,
    "hea": write_wfdb,
    "wav": write_wav,
}
