package dev.troupe.internal.wire;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The formats of the records that every task and call passes through, written out. Reflection would cost each relay more
 * than all else that it does, and give the JIT compiler as much again to do while a job warms up.
 */
final class BusyFormats {
    private static final List<Invocation.Form> FORMS = List.of(Invocation.Form.values());
    private static final List<ToProcess.Recording> RECORDINGS = List.of(ToProcess.Recording.values());
    private static final List<EntityCall.Mode> MODES = List.of(EntityCall.Mode.values());

    private BusyFormats() {}

    /** Returns null for any other record. */
    static @Nullable WireFormat of(Class<?> type) {
        if (type == Frame.class) {
            return new OfFrame();
        } else if (type == ToNode.Deliver.class) {
            return new OfDeliver();
        } else if (type == ToJob.FromWorker.class) {
            return new OfFromWorker();
        } else if (type == ToProcess.Express.class) {
            return new OfExpressCall();
        } else if (type == FromProcess.Express.class) {
            return new OfExpressAnswer();
        } else if (type == ToProcess.Run.class) {
            return new OfRun();
        } else if (type == ToProcess.Invoke.class) {
            return new OfInvoke();
        } else if (type == FromProcess.Finished.class) {
            return new OfFinished();
        } else if (type == DirectMessage.Call.class) {
            return new OfCall();
        } else if (type == DirectMessage.Result.class) {
            return new OfResult();
        } else if (type == ToProcess.CallEntity.class) {
            return new OfEntityCall();
        } else if (type == FromProcess.EntityAnswer.class) {
            return new OfEntityAnswer();
        }
        return null;
    }

    /** The formats of the parts that are rare, or of many kinds. They are derived once all the above can be. */
    private static final class Parts {
        static final WireFormat MESSAGES = WireFormats.listOf(Message.class);
        static final WireFormat ORDERS = new OrdersFormat();
        static final WireFormat REPORTS = WireFormats.listOf(FromProcess.class);
        static final WireFormat OUTCOMES = WireFormats.listOf(Outcome.class);
        static final WireFormat ARGUMENTS = WireFormats.listOf(ToProcess.Argument.class);
        static final WireFormat REFS = WireFormats.listOf(RefId.class);
        static final WireFormat ADDRESS = WireFormats.of(Address.class);
        static final WireFormat TEXT = new WireFormats.NullableFormat(WireFormats.of(String.class));
        static final WireFormat OUTCOME = new WireFormats.NullableFormat(WireFormats.of(Outcome.class));
        static final WireFormat INHERITED = new WireFormats.NullableFormat(WireFormats.of(InheritedOptions.class));
    }

    @SuppressWarnings("unchecked")
    private static <T> List<T> readList(WireFormat format, Input in) {
        return (List<T>) requireNonNull(format.read(in));
    }

    private static void writeAddress(Output out, Address address) {
        if (address instanceof NodeId node) {
            out.writeByte(0);
            out.writeLong(node.value());
        } else if (address instanceof JobId job) {
            out.writeByte(1);
            out.writeLong(job.value());
        } else {
            out.writeByte(2);
            Parts.ADDRESS.write(out, address);
        }
    }

    private static Address readAddress(Input in) {
        return switch (in.readByte()) {
            case 0 -> new NodeId(in.readLong());
            case 1 -> new JobId(in.readLong());
            default -> (Address) requireNonNull(Parts.ADDRESS.read(in));
        };
    }

    private static void writeLease(Output out, LeaseId lease) {
        out.writeVarLong(lease.epoch(), true);
        out.writeVarLong(lease.number(), true);
    }

    private static LeaseId readLease(Input in) {
        return new LeaseId(in.readVarLong(true), in.readVarLong(true));
    }

    private static void writeInline(Output out, Payload.Inline value) {
        WireFormats.writeBytes(out, value.bytes());
        Parts.REFS.write(out, value.refs());
    }

    private static Payload.Inline readInline(Input in) {
        return new Payload.Inline(WireFormats.readBytes(in), readList(Parts.REFS, in));
    }

    private static void writeWork(Output out, ToProcess.Work work, Invocation.Form form) {
        writeLease(out, work.lease());
        WireFormats.writeRef(out, work.id());
        Payload.Inline function = work.function();
        out.writeBoolean(function != null);
        if (function != null) {
            writeInline(out, function);
        }
        Parts.ARGUMENTS.write(out, work.arguments());
        out.writeByte(FORMS.indexOf(form));
    }

    private static void writeContext(Output out, Map<String, String> context) {
        out.writeVarInt(context.size(), true);
        if (!context.isEmpty()) {
            context.forEach((key, value) -> List.of(key, value).forEach(text -> Parts.TEXT.write(out, text)));
        }
    }

    private static Map<String, String> readContext(Input in) {
        int count = in.readVarInt(true);
        Map<String, String> context = count == 0 ? Map.of() : new LinkedHashMap<>();
        for (int i = 0; i < count; i++) {
            context.put((String) requireNonNull(Parts.TEXT.read(in)), (String) requireNonNull(Parts.TEXT.read(in)));
        }
        return context;
    }

    private static void writeInvoke(Output out, ToProcess.Invoke call) {
        writeWork(out, call, call.form());
        out.writeInt(call.caller());
        writeContext(out, call.context());
    }

    private static ToProcess.Invoke readInvoke(Input in) {
        return new ToProcess.Invoke(
                readLease(in),
                WireFormats.readRef(in),
                in.readBoolean() ? readInline(in) : null,
                readList(Parts.ARGUMENTS, in),
                FORMS.get(in.readByte()),
                in.readInt(),
                readContext(in));
    }

    private static final class OfFrame implements WireFormat {
        @Override
        public void write(Output out, @Nullable Object value) {
            Frame frame = (Frame) requireNonNull(value);
            writeAddress(out, frame.from());
            writeAddress(out, frame.to());
            DriverRoute route = frame.route();
            out.writeBoolean(route != null);
            if (route != null) {
                out.writeLong(route.node().value());
                out.writeVarInt(route.attachment(), true);
            }
            out.writeVarLong(frame.number(), true);
            out.writeVarLong(frame.acknowledged(), true);
            Parts.MESSAGES.write(out, frame.messages());
        }

        @Override
        public Object read(Input in) {
            return new Frame(
                    readAddress(in),
                    readAddress(in),
                    in.readBoolean() ? new DriverRoute(new NodeId(in.readLong()), in.readVarInt(true)) : null,
                    in.readVarLong(true),
                    in.readVarLong(true),
                    readList(Parts.MESSAGES, in));
        }
    }

    private static final class OfDeliver implements WireFormat {
        @Override
        public void write(Output out, @Nullable Object value) {
            ToNode.Deliver delivery = (ToNode.Deliver) requireNonNull(value);
            out.writeLong(delivery.worker().value());
            Parts.ORDERS.write(out, delivery.messages());
        }

        @Override
        public Object read(Input in) {
            return new ToNode.Deliver(new WorkerId(in.readLong()), readList(Parts.ORDERS, in));
        }
    }

    private static final class OfExpressCall implements WireFormat {
        @Override
        public void write(Output out, @Nullable Object value) {
            ToProcess.Express batch = (ToProcess.Express) requireNonNull(value);
            out.writeVarLong(batch.number(), true);
            out.writeVarLong(batch.acknowledged(), true);
            Parts.ORDERS.write(out, batch.messages());
        }

        @Override
        public Object read(Input in) {
            return new ToProcess.Express(in.readVarLong(true), in.readVarLong(true), readList(Parts.ORDERS, in));
        }
    }

    private static final class OfExpressAnswer implements WireFormat {
        @Override
        public void write(Output out, @Nullable Object value) {
            FromProcess.Express batch = (FromProcess.Express) requireNonNull(value);
            out.writeVarLong(batch.number(), true);
            out.writeVarLong(batch.acknowledged(), true);
            Parts.REPORTS.write(out, batch.messages());
        }

        @Override
        public Object read(Input in) {
            return new FromProcess.Express(in.readVarLong(true), in.readVarLong(true), readList(Parts.REPORTS, in));
        }
    }

    private static final class OfFromWorker implements WireFormat {
        @Override
        public void write(Output out, @Nullable Object value) {
            ToJob.FromWorker batch = (ToJob.FromWorker) requireNonNull(value);
            out.writeLong(batch.worker().value());
            Parts.REPORTS.write(out, batch.messages());
        }

        @Override
        public Object read(Input in) {
            return new ToJob.FromWorker(new WorkerId(in.readLong()), readList(Parts.REPORTS, in));
        }
    }

    private static final class OfRun implements WireFormat {
        @Override
        public void write(Output out, @Nullable Object value) {
            ToProcess.Run run = (ToProcess.Run) requireNonNull(value);
            writeWork(out, run, run.form());
            out.writeVarInt(run.results(), true);
            out.writeVarInt(run.attempt(), true);
            out.writeBoolean(run.timed());
            out.writeBoolean(run.cached());
            out.writeByte(RECORDINGS.indexOf(run.recording()));
            Parts.INHERITED.write(out, run.inheritedOptions());
            writeContext(out, run.context());
        }

        @Override
        public Object read(Input in) {
            return new ToProcess.Run(
                    readLease(in),
                    WireFormats.readRef(in),
                    in.readBoolean() ? readInline(in) : null,
                    readList(Parts.ARGUMENTS, in),
                    FORMS.get(in.readByte()),
                    in.readVarInt(true),
                    in.readVarInt(true),
                    in.readBoolean(),
                    in.readBoolean(),
                    RECORDINGS.get(in.readByte()),
                    (InheritedOptions) Parts.INHERITED.read(in),
                    readContext(in));
        }
    }

    private static final class OfInvoke implements WireFormat {
        @Override
        public void write(Output out, @Nullable Object value) {
            writeInvoke(out, (ToProcess.Invoke) requireNonNull(value));
        }

        @Override
        public Object read(Input in) {
            return readInvoke(in);
        }
    }

    private static final class OfFinished implements WireFormat {
        @Override
        public void write(Output out, @Nullable Object value) {
            FromProcess.Finished report = (FromProcess.Finished) requireNonNull(value);
            writeLease(out, report.lease());
            WireFormats.writeRef(out, report.task());
            if (report.outcomes().size() == 1 && report.outcomes().getFirst() instanceof Payload.Inline only) {
                out.writeBoolean(true);
                writeInline(out, only);
            } else {
                out.writeBoolean(false);
                Parts.OUTCOMES.write(out, report.outcomes());
            }
            out.writeVarLong(report.micros(), true);
        }

        @Override
        public Object read(Input in) {
            return new FromProcess.Finished(
                    readLease(in),
                    WireFormats.readRef(in),
                    in.readBoolean() ? List.of(readInline(in)) : readList(Parts.OUTCOMES, in),
                    in.readVarLong(true));
        }
    }

    private static final class OfCall implements WireFormat {
        @Override
        public void write(Output out, @Nullable Object value) {
            DirectMessage.Call call = (DirectMessage.Call) requireNonNull(value);
            WireFormats.writeRef(out, call.route());
            out.writeVarLong(call.after(), true);
            writeInvoke(out, call.call());
        }

        @Override
        public Object read(Input in) {
            return new DirectMessage.Call(WireFormats.readRef(in), in.readVarLong(true), readInvoke(in));
        }
    }

    private static final class OfResult implements WireFormat {
        @Override
        public void write(Output out, @Nullable Object value) {
            DirectMessage.Result result = (DirectMessage.Result) requireNonNull(value);
            WireFormats.writeRef(out, result.route());
            WireFormats.writeRef(out, result.call());
            writeInline(out, result.value());
            out.writeVarLong(result.micros(), true);
        }

        @Override
        public Object read(Input in) {
            return new DirectMessage.Result(
                    WireFormats.readRef(in), WireFormats.readRef(in), readInline(in), in.readVarLong(true));
        }
    }

    private static final class OfEntityCall implements WireFormat {
        @Override
        public void write(Output out, @Nullable Object value) {
            ToProcess.CallEntity order = (ToProcess.CallEntity) requireNonNull(value);
            EntityCall call = order.call();
            WireFormats.writeRef(out, order.id());
            Parts.TEXT.write(out, call.kind());
            Parts.TEXT.write(out, call.key());
            out.writeByte(MODES.indexOf(call.mode()));
            Parts.TEXT.write(out, call.request());
            WireFormats.writeBytes(out, call.function());
            out.writeVarLong(order.epoch(), true);
            out.writeVarLong(order.number(), true);
            out.writeVarLong(order.floor(), true);
            out.writeBoolean(order.fromHost());
            out.writeBoolean(order.known());
        }

        @Override
        public Object read(Input in) {
            return new ToProcess.CallEntity(
                    WireFormats.readRef(in),
                    new EntityCall(
                            (String) requireNonNull(Parts.TEXT.read(in)),
                            (String) requireNonNull(Parts.TEXT.read(in)),
                            MODES.get(in.readByte()),
                            (String) Parts.TEXT.read(in),
                            WireFormats.readBytes(in)),
                    in.readVarLong(true),
                    in.readVarLong(true),
                    in.readVarLong(true),
                    in.readBoolean(),
                    in.readBoolean());
        }
    }

    private static final class OfEntityAnswer implements WireFormat {
        @Override
        public void write(Output out, @Nullable Object value) {
            FromProcess.EntityAnswer answer = (FromProcess.EntityAnswer) requireNonNull(value);
            WireFormats.writeRef(out, answer.id());
            out.writeBoolean(answer.outcome() instanceof Payload.Inline);
            if (answer.outcome() instanceof Payload.Inline result) {
                writeInline(out, result);
            } else {
                Parts.OUTCOME.write(out, answer.outcome());
            }
        }

        @Override
        public Object read(Input in) {
            return new FromProcess.EntityAnswer(
                    WireFormats.readRef(in), in.readBoolean() ? readInline(in) : (Outcome) Parts.OUTCOME.read(in));
        }
    }
}
