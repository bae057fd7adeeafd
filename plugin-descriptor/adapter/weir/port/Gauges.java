package weir.port;

import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.management.*;
import org.neo4j.values.storable.Value;
import org.neo4j.values.virtual.MapValue;

/** Keeps a read-only MBean for each flow, with the values that procedures/gauges.c last gave. */
final class Gauges {
    private static final class Bean implements DynamicMBean {
        private volatile MapValue values;

        @Override
        public Object getAttribute(String name) throws AttributeNotFoundException {
            if (!values.containsKey(name)) {
                throw new AttributeNotFoundException(name);
            }
            return valueOf(name);
        }

        private Object valueOf(String name) {
            return ((Value) values.get(name)).asObject();
        }

        @Override
        public AttributeList getAttributes(String[] names) {
            return new AttributeList(Stream.of(names)
                            .filter(values::containsKey)
                            .map(name -> new Attribute(name, valueOf(name)))
                            .toList());
        }

        @Override
        public MBeanInfo getMBeanInfo() {
            List<MBeanAttributeInfo> attributes = new ArrayList<>();
            for (String name : values.keySet()) {
                attributes.add(
                        new MBeanAttributeInfo(name, valueOf(name).getClass().getName(), name, true, false, false));
            }
            return new MBeanInfo(Bean.class.getName(), "A flow of Weir", attributes.toArray(MBeanAttributeInfo[] ::new),
                    null, null, null);
        }

        @Override
        public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
            throw new AttributeNotFoundException(attribute.getName() + " cannot be set");
        }

        @Override
        public AttributeList setAttributes(AttributeList attributes) {
            return new AttributeList();
        }

        @Override
        public Object invoke(String action, Object[] arguments, String[] signature) throws ReflectionException {
            throw new ReflectionException(new NoSuchMethodException(action));
        }
    }

    private final Map<ObjectName, Bean> beans = new HashMap<>();

    synchronized void set(ByteBuffer in) throws JMException {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        Set<ObjectName> gone = new HashSet<>(beans.keySet());
        while (in.hasRemaining()) {
            String flow = Wire.getString(in);
            String connector = flow.matches("[\\w.-]+") ? flow : ObjectName.quote(flow);
            ObjectName name = new ObjectName("kafka.connect:type=plugins,connector=" + connector + ",task=0");
            Bean bean = beans.computeIfAbsent(name, absent -> new Bean());
            bean.values = (MapValue) Wire.getValue(in);
            gone.remove(name);
            if (!server.isRegistered(name)) {
                server.registerMBean(bean, name);
            }
        }
        for (ObjectName name : gone) {
            beans.remove(name);
            server.unregisterMBean(name);
        }
    }
}
